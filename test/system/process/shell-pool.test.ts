import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../../src/install.ts';
import { git, tryGit } from '../../../src/system/git/run.ts';
import { runInIdleShell } from '../../../src/system/process/shell-pool.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

const MOST_BYTES = 10_000_000;
const run = (argv, env = {}) => runInIdleShell(argv, env, MOST_BYTES);
const script = (text) => run(['/bin/sh', '-c', text]);

function newSandbox() {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  return box;
}

test('arguments and variables arrive as they are, and no variable reaches the next program', async () => {
  const pieces = fc.constantFrom("'", '"', '\\', '\n', '$(id)', '`id`', ')', '*', '~', '#', '-n', '%s', '\x01', '\x7f');
  const letter = fc.integer({ min: 1, max: 0x7ff }).map((code) => String.fromCodePoint(code));
  const text = fc.string({ unit: fc.oneof(pieces, letter) });
  const holds = fc.asyncProperty(fc.array(text), text, async (words, value) => {
    const { stdout } = await run(['/bin/sh', '-c', 'printf "%s\\0" "$A" "$@"', 'sh', ...words], { A: value });
    expect(stdout.toString().split('\0').slice(0, -1)).toEqual([value, ...words]);
  });
  await fc.assert(holds, { seed: 1, numRuns: 200 });
  expect((await script('echo "[$A]"')).stdout.toString()).toBe('[]\n');
});

test('variables that a shell cannot set do not stop the program, or hide the others', async () => {
  const env = { 'BASH_FUNC_x%%': '() { :; }', 'a.b': '1', '-p': '', OPTIND: 'x', UID: '7', LAST: 'here' };
  const { stdout, exitCode } = await run(['/usr/bin/env'], env);
  expect([exitCode, stdout.toString()]).toEqual([0, expect.stringContaining('LAST=here\n')]);
});

test('a NUL is refused, not dropped', async () => {
  await expect(run(['echo', 'a\0b'])).rejects.toThrow('holds a NUL');
});

test('programs that run at once each give their own bytes, errors and exit code', async () => {
  const file = newSandbox().path();
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 256));
  writeFileSync(file, bytes);
  await Promise.all(
    Array.from({ length: 20 }, async (_, at) => {
      // The sizes lie around that of one read, so that some end in the middle of the mark.
      const size = 65_536 - 3 * at;
      const ended = await script(`cat; head -c ${size} ${file}; echo "fault ${at} %s \\$x" >&2; exit ${at}`);
      expect(ended.stdout.equals(bytes.subarray(0, size))).toBe(true);
      expect([ended.exitCode, ended.stderr.toString()]).toEqual([at, `fault ${at} %s $x`]);
    }),
  );
});

test('endless output is cut off, a killed shell is an error, and the next program runs', async () => {
  expect((await run(['yes'])).exitCode).toBeUndefined();
  await expect(script('kill -KILL $(ps -o ppid= -p $PPID)')).rejects.toThrow('was ended before it could answer');
  expect((await script('echo next')).stdout.toString()).toBe('next\n');
});

test('with no file descriptor left the call fails with that cause, and the process goes on', async () => {
  const code = `import { openSync } from 'node:fs';
    import { runInIdleShell } from './src/system/process/shell-pool.ts';
    const { stdout } = process;
    try { for (;;) openSync('/dev/null'); } catch {}
    await runInIdleShell(['true'], {}, 1).catch((error) => stdout.write(error.code));`;
  const node = [process.execPath, '--import=tsx', '--input-type=module', '-e', code];
  const ended = await newSandbox().exec('sh', ['-c', 'ulimit -n 200; exec "$@"', 'sh', ...node], { cwd: installed() });
  expect(ended).toMatchObject({ exitCode: 0, stdout: 'EMFILE' });
});

test("what a hook leaves running cannot write into git's later answers", async () => {
  const box = newSandbox();
  const project = await Project.create(box);
  const late = '(while kill -0 $PPID; do sleep 0.02; done; echo late) 2>/dev/null &';
  const hooks = join(project.path, '.git', 'hooks');
  const repo = { path: project.path, env: box.env };
  const head = await git(repo, ['rev-parse', 'HEAD']);
  for (const name of ['post-checkout', 'post-index-change', 'reference-transaction'])
    writeFileSync(join(hooks, name), `#!/bin/sh\n${late}`, { mode: 0o755 });
  for (const args of [
    ['worktree', 'add', '--quiet', box.path()],
    ['update-ref', 'refs/x', head],
    ['reset', '--quiet'],
  ]) {
    expect(await tryGit(repo, args)).toMatchObject({
      exitCode: 0,
      stdout: '',
      output: expect.stringContaining('late'),
    });
    expect(await git(repo, ['rev-parse', 'HEAD'])).toBe(head);
  }
});

test('a git that is missing or hangs is named', async () => {
  const box = newSandbox();
  const project = await Project.create(box);
  const missing = { path: project.path, env: { PATH: box.root } };
  await expect(tryGit(missing, ['rev-parse', 'HEAD'])).rejects.toThrow('git is not installed');
  writeFileSync(join(project.path, '.git/hooks/reference-transaction'), '#!/bin/sh\nsleep 600', { mode: 0o755 });
  const hung = git({ ...missing, env: box.env }, ['update-ref', 'refs/x', 'HEAD'], { timeoutMs: 500 });
  await expect(hung).rejects.toThrow('a hook or a signer may hang');
});
