import { startAnthropicModel } from '../support/anthropic-model.ts';
import { Project } from '../support/project.ts';
import { CLAUDE_OFFLINE, claudeEnv, cliPath } from '../support/real-clis.ts';
import { addHost } from '../support/use-host.ts';
import { alternate, report } from './report.ts';
import { FILES, untilFirstRequest } from './start.ts';

const LATENCY_MS = 50;

/** From the command here to the real CLI's first request to the model, on a host that has the project already. */
export async function benchHostStart(box) {
  const model = await startAnthropicModel([{ text: 'Done.', repeat: true }]);
  const env = { ...CLAUDE_OFFLINE, ...claudeEnv(model) };
  const host = await addHost(box, { latencyMs: LATENCY_MS, programs: { claude: cliPath('claude') }, env });
  try {
    const project = await Project.create(box, FILES);
    const bundle = box.path('bundle');
    await project.git('bundle', 'create', bundle, 'main');
    const clone = 'cat > bundle && git clone --quiet --branch main bundle clone';
    await box.exec('sh', ['-c', `ssh ${host.alias} '${clone}' < ${bundle}`], { reject: true });

    let count = 0;
    const byHand = async () => {
      const folder = `by-hand-${++count}`;
      const steps = `git -C clone worktree add --quiet ../${folder} && cd ${folder} && claude -p --verbose --output-format stream-json`;
      await box.exec('ssh', [host.alias, steps], { input: 'say done', reject: true });
      return () => {};
    };
    const withMuxcrew = async () => {
      const job = await project.json(['run', 'say done', '--host', host.alias]);
      return () => box.reach(job, 'done').then(() => box.event(job, 'job.cleaned'));
    };
    const [hand, ours] = await alternate(
      15,
      () => untilFirstRequest(model, byHand),
      () => untilFirstRequest(model, withMuxcrew),
    );
    const detail = `${ours.toFixed(0)} ms, by hand ${hand.toFixed(0)} ms`;
    report(`a start on a host ${LATENCY_MS} ms away`, ours / hand, '×', { atMost: 1.5 }, detail);
  } finally {
    model.close();
    await host.close();
  }
}
