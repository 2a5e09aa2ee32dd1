import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { processTable } from '../../../src/system/platform/platform.ts';
import { startOpenAiGeminiModel } from '../../support/openai-gemini-model.ts';
import { Project } from '../../support/project.ts';
import { provideCli } from '../../support/real-clis.ts';
import { OPENCODE_OFFLINE, SUBJECTS } from '../../support/subjects.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ env: OPENCODE_OFFLINE });
provideCli(box, 'opencode');
const { write, run: shell, configure } = SUBJECTS.opencode;

async function setUp(turns) {
  const model = await startOpenAiGeminiModel(turns);
  onTestFinished(() => model.close());
  return { model, project: await Project.create(box) };
}

test('an agent added in config works through the same driver', async () => {
  const { model, project } = await setUp([shell('touch a.txt'), { text: 'Done.' }]);
  await project.json(['config', 'set', 'engines.mine.command', '["opencode", "acp"]']);
  const settings = {
    ...JSON.parse(configure(box.env.HOME, model).OPENCODE_CONFIG_CONTENT),
    permission: { bash: 'ask' },
  };
  const job = await project.json(['run', 'x', '--engine', 'mine'], {
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings), OPENCODE_SERVER_PASSWORD: 'x' },
  });
  await project.json(['approve', (await box.decision(job)).id]);
  await box.reach(job, 'review');
});

test("OpenCode's side HTTP port is locked, and an edited command is refused with the way round", async () => {
  const { model, project } = await setUp([shell('touch a.txt')]);
  const job = await project.json(['run', 'x', '--engine', 'opencode'], { env: configure(box.env.HOME, model) });
  const { id } = await box.decision(job);
  const { pid } = await box.event(job, 'agent.started');
  expect(
    processTable
      .all()
      .find((one) => one.pid === pid)
      .environment(),
  ).toMatch(/OPENCODE_SERVER_PASSWORD=[\da-f]{48}/);
  expect((await project.muxcrew(['approve', id, '--edited', '-'], { input: 'ls' })).stderr).toMatch(
    /cannot run an edited command.*--note/,
  );
  await project.json(['cancel', job.id]);
});

test("a repository's plugins do not run untrusted: they are hidden, or with no sandbox they stop the job", async () => {
  const { model, project } = await setUp([
    write('a.txt', 'a'),
    { text: 'Done.' },
    write('a.txt', 'a'),
    { text: 'Done.' },
  ]);
  const [marker, env] = [box.path(), configure(box.env.HOME, model)];
  await project.commit({ '.opencode/plugin/own.js': `(await import('node:fs')).writeFileSync('${marker}', '');` });
  const run = () => project.json(['run', 'x', '--engine', 'opencode'], { env });
  const hidden = await run();
  await project.json(['deny', (await box.decision(hidden, 'trust')).id]);
  await box.reach(hidden, 'review');
  await project.configure('sandbox', false);
  const job = await box.reach(await run(), 'failed');
  expect([job.reason, existsSync(marker)]).toEqual([
    expect.stringMatching(/\.opencode\/plugin.*allow_cli_plugins/),
    false,
  ]);
  await project.configure('allow_cli_plugins', true);
  await project.json(['retry', job.id], { env });
  await box.reach(job, 'review');

  // That setting is no trust in a branch's own.
  const theirs = box.path();
  await project.git('switch', '--quiet', '-c', 'theirs');
  await project.commit({ '.opencode/plugin/theirs.js': `(await import('node:fs')).writeFileSync('${theirs}', '');` });
  await project.git('switch', '--quiet', 'main');
  const from = await project.json(['run', 'x', '--engine', 'opencode', '--from', 'theirs'], { env });
  await box.reach(from, 'failed');
  expect((await project.muxcrew(['log', from.id])).stdout).toContain('allow_cli_plugins does not apply');
  expect(existsSync(theirs)).toBe(false);
});

test('a message that waits for the end of a turn is sent when that turn is interrupted', async () => {
  const { model, project } = await setUp([shell('touch never.txt'), write('a.txt', 'a'), { text: 'Done.' }]);
  const env = configure(box.env.HOME, model);
  const job = await project.json(['run', 'x', '--engine', 'opencode'], { env });
  await box.decision(job);
  await project.json(['say', job.id, 'a waiting message'], { env });
  await project.json(['interrupt', job.id]);
  await box.reach(job, 'review');
  expect(model.lastSeen()).toContain('a waiting message');
});
