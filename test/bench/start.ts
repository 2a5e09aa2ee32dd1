import { startAnthropicModel } from '../support/anthropic-model.ts';
import { Project } from '../support/project.ts';
import { claudeEnv, provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { alternate, report } from './report.ts';

export const FILES = Object.fromEntries(
  Array.from({ length: 100 }, (_, index) => [`src/file-${index}.js`, `export const n = ${index};\n`]),
);

/** From the command to the real CLI's first request to the model. */
export async function benchStart(box) {
  provideCli(box, 'claude');
  const model = await startAnthropicModel([{ text: 'Done.', repeat: true }]);
  const env = claudeEnv(model);
  const project = await Project.create(box, FILES);

  const byHand = async () => {
    const cwd = box.path('by-hand');
    await project.git('worktree', 'add', '--quiet', cwd);
    await box.exec('claude', ['-p', '--verbose', '--output-format', 'stream-json'], { cwd, env, input: 'say done' });
    return () => {};
  };
  const withMuxcrew = async () => {
    const job = await project.json(['run', 'say done'], { env });
    return () => box.reach(job, 'done').then(() => box.event(job, 'job.cleaned'));
  };
  const [hand, ours] = await alternate(
    15,
    () => untilFirstRequest(model, byHand),
    () => untilFirstRequest(model, withMuxcrew),
  );
  report(
    'run to the first model request',
    ours / hand,
    '×',
    { atMost: 1.2 },
    `${ours.toFixed(0)} ms, by hand ${hand.toFixed(0)} ms`,
  );
  model.close();
}

export async function untilFirstRequest(model, start) {
  const [seen, startedAt] = [model.requests.length, performance.now()];
  const finish = await start();
  const { at } = await eventually(() => model.requests[seen]);
  await finish();
  return at - startedAt;
}
