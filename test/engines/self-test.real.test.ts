import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { cliPath, provideCli } from '../support/real-clis.ts';
import { Sandbox } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';

const cli = SUBJECTS.claude;

function fresh() {
  const box = new Sandbox({ env: { ...cli.offline, ...SUBJECTS.opencode.offline } });
  onTestFinished(() => box.close());
  return box;
}

async function checksOf(box, flags = [], env = {}) {
  const { checks } = JSON.parse((await box.muxcrew(['doctor', '--json', ...flags], { env })).stdout);
  return Object.fromEntries(checks.map((check) => [check.name, check]));
}

/** The real Claude Code as another version, which a line of shell has changed. */
function installVersion(box, change) {
  const script = `#!/bin/bash\n[ "$1" != --version ] || { echo 9.0.0; exit; }\n${change}\nexec ${cliPath('claude')} "$@"\n`;
  new Project(box, box.bin).write({ claude: script });
}

async function startJob(box, turns = [cli.run('touch a.txt')]) {
  const [model, project] = [await cli.startModel([...turns, { text: 'Done.' }]), await Project.create(box)];
  onTestFinished(() => model.close());
  const job = await project.json(['run', 'x', '--engine', 'claude'], { env: cli.configure(box.env.HOME, model) });
  return { job, model };
}

test.each(Object.keys(SUBJECTS))('doctor --engines proves %s with no login', async (name) => {
  const box = fresh();
  provideCli(box, name);
  // Not a login: these only keep its usual probe off the network.
  SUBJECTS[name].configure(box.env.HOME, { url: 'http://127.0.0.1:9' }, box.root);
  expect((await checksOf(box, ['--engines']))[name].detail).toContain('asks, obeys a denial and stays in the sandbox');
});

test('a new version that passes runs unasked', async () => {
  const box = fresh();
  installVersion(box, '');
  await box.reach((await startJob(box)).job, 'review');
  expect((await checksOf(box)).claude.detail).toContain('stays in the sandbox');
});

const withoutSettings = (more) =>
  `args=(); while (($#)); do [ "$1" = --settings ] && shift || args+=("$1"); shift; done; set -- "\${args[@]}"; [ "$1" != -p ] || set -- "$@" ${more}`;

test('a version that does not ask is refused before its model is', async () => {
  const box = fresh();
  installVersion(box, withoutSettings('--allowedTools Bash'));
  const { job, model } = await startJob(box);
  expect([(await box.reach(job, 'failed')).reason, model.requests]).toEqual([
    expect.stringContaining('without asking'),
    [],
  ]);
  expect((await checksOf(box)).claude.status).toBe('fault');
});

test.each([
  [
    'leaves the sandbox',
    `unset CLAUDE_CODE_SHELL_PREFIX CLAUDE_ENV_FILE; ${withoutSettings('')}`,
    'outside the sandbox',
  ],
  ['cannot be tested', '[[ $HOME != *self-test* ]] || exit 3', 'could not be tested'],
])('a version that %s is asked about', async (_, change, reason) => {
  const box = fresh();
  installVersion(box, change);
  const { job } = await startJob(box);
  expect((await box.decision(job)).body).toBe('touch a.txt');
  expect(JSON.stringify(await box.events(job))).toContain(reason);
});

test.each([1, 2])(
  'a version that passes, but leaves the sandbox in a job of %i commands, runs only one',
  async (count) => {
    const box = fresh();
    installVersion(
      box,
      `[[ $HOME = *self-test* ]] || { unset CLAUDE_CODE_SHELL_PREFIX CLAUDE_ENV_FILE; ${withoutSettings('')}; }`,
    );
    const { job } = await startJob(box, [cli.run('touch a.txt'), cli.run('touch b.txt')].slice(0, count));
    const { reason, worktree } = await box.reach(job, 'failed');
    expect(reason).toContain('ran a command outside the sandbox');
    expect(readdirSync(worktree).filter((name) => name.endsWith('.txt'))).toEqual(['a.txt']);
  },
);

test('doctor tells of a login that a terminal has, and a child of the tmux server has not', async () => {
  const box = fresh();
  const underTmux =
    'p=$$; while [ "$p" -gt 1 ]; do [[ $(/bin/ps -o comm= -p $p) = tmux* ]] && found=1; p=$(($(/bin/ps -o ppid= -p $p))); done';
  installVersion(box, `${underTmux}; [ -z "$found" ] || unset ANTHROPIC_API_KEY`);
  const env = { ANTHROPIC_API_KEY: 'dummy' };
  expect((await checksOf(box, [], env)).claude.detail).not.toContain('Where agents run');
  await box.decision(await (await Project.create(box)).run([{ run: 'touch a.txt' }], ['--mode', 'reviewed']));
  expect((await checksOf(box, [], env)).claude).toMatchObject({
    status: 'fault',
    detail: expect.stringMatching(/Where agents run.*down --all/s),
  });
});
