import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const { claude, codex, opencode } = SUBJECTS;
const box = useSandbox({ env: { ...claude.offline, ...codex.offline, ...opencode.offline } });
for (const engine of ['claude', 'codex', 'opencode']) provideCli(box, engine);

test('a leader on Claude Code, a coder on Codex and a reviewer on OpenCode finish one job across a kill, each paid once', async () => {
  const project = await Project.create(box);
  let release = () => {};
  const held = new Promise((resolve) => (release = resolve));
  const scripts = [
    [
      claude,
      [
        claude.mcp('muxcrew', 'agent_send', { to: 'coder', text: 'Write a.txt.' }),
        { text: 'Handed on.' },
        { text: 'In English.' },
        { text: 'Written and reviewed.' },
      ],
    ],
    [
      codex,
      [
        codex.mcp('muxcrew', 'ask_manager', { question: 'Which language?' }),
        { ...codex.write('a.txt', 'hello\n'), after: held },
        codex.mcp('muxcrew', 'agent_send', { to: 'reviewer', text: 'Read a.txt.' }),
        { text: 'Sent.' },
      ],
    ],
    [
      opencode,
      [
        opencode.read('a.txt'),
        opencode.mcp('muxcrew', 'post_message', { text: 'It says hello.' }),
        { text: 'Looks right.' },
      ],
    ],
  ];
  const models = await Promise.all(scripts.map(([cli, turns]) => cli.startModel(turns)));
  onTestFinished(() => models.forEach((model) => void model.close()));
  const env = Object.assign(
    {},
    ...scripts.map(([cli], index) => cli.configure(box.env.HOME, models[index], project.path)),
  );

  const team = await project.json(['init'], { env });
  expect(team.members.map(({ engine }) => engine)).toEqual(['claude', 'codex', 'opencode']);
  const job = await project.json(['run', 'Greet the world.', '--team', team.name], { env });
  await eventually(() => models[1].requests.length === 2);
  expect(models[1].lastSeen()).toContain('In English.');
  await box.killDaemon();
  release();
  await eventually(() => project.worktree(job).read('a.txt'));
  await box.json(['up'], { env });

  expect((await box.reach(job, 'review')).summary).toBe('Written and reviewed.');
  expect(models.map(({ requests }) => requests.length)).toEqual([4, 4, 3]);
  const { groups } = await project.json(['spend', '--by', 'agent']);
  const spendOf = (name) => groups.find((one) => one.name === name).spend;
  expect([spendOf('lead').outputTokens, spendOf('coder').outputTokens]).toEqual([
    4 * claude.tokensPerAnswer.outputTokens,
    4 * codex.tokensPerAnswer.outputTokens,
  ]);
  expect(spendOf('reviewer').usd).toBeCloseTo(3 * opencode.usdPerAnswer);
  await project.json(['merge', job.id]);
  expect(project.read('a.txt')).toBe('hello\n');
});
