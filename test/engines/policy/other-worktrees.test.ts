import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Registry } from '../../../src/engines/plugin-api/registry.ts';
import { judge } from '../../../src/engines/policy/judge.ts';

const userHome = realpathSync(mkdtempSync(join(tmpdir(), 'mc-')));
const home = join(userHome, '.muxcrew');
const [app, lib] = ['app', 'lib'].map((name) => join(home, 'worktrees', 'job', name));
for (const folder of [app, lib]) mkdirSync(folder, { recursive: true });
symlinkSync(userHome, join(lib, 'out'));
symlinkSync(lib, join(app, 'linked'));
afterAll(() => rmSync(userHome, { recursive: true }));

const pattern = (pattern) => ({ type: 'pattern', pattern });
const [guard] = new Registry().guards;

function judged(action, mode = 'auto-edit') {
  const askBefore = [{ kind: 'read', pattern: '/vault' }];
  const others = [{ root: lib, rules: [pattern('make *')], neverWrite: ['/gen'], askBefore }];
  const rules = [pattern('npm test *'), { type: 'edits' }];
  const policy = { mode, root: app, home, userHome, rules, neverWrite: ['/dist'], others };
  return judge(action, policy, guard({ action, policy }));
}

test.each([
  ['../lib/a.txt', 'allow'],
  ['../lib/dist/a', 'allow'],
  ['gen/a', 'allow'],
  ['../lib/gen/a', 'refuse'],
  ['linked/gen/a', 'refuse'],
  ['../lib/.git', 'refuse'],
  ['../lib/.env', 'refuse'],
  ['../lib/out/a', 'refuse'],
  ['../lib/../app/dist/a', 'refuse'],
  ['../library/a', 'refuse'],
  ['../a', 'refuse'],
])('an edit of %s is judged by the repository that it reaches: %s', (path, verdict) => {
  expect(judged({ kind: 'edit', paths: [path], diff: '' }).verdict).toBe(verdict);
});

test.each([
  ['npm test', app, 'allow'],
  ['npm test', lib, 'ask'],
  ['make', lib, 'allow'],
  ['make', app, 'ask'],
  ['cd ../lib && make 2>&1 && git status', app, 'allow'],
  ['cd ../app && npm test', lib, 'allow'],
  ['git diff ../lib/a; cat ../lib/a', app, 'allow'],
  ['cd ../lib && npm test', app, 'ask'],
  [`cd ${app} && make`, lib, 'ask'],
  [`true; cd ${app}; make`, lib, 'ask'],
  ['cd ../lib | make', app, 'ask'],
  ['cd ../lib && ls & make', app, 'ask'],
  ['cd ../lib && touch gen/a', app, 'refuse'],
])('the command %s is judged by the repository in which it runs', (command, cwd, verdict) => {
  expect(judged({ kind: 'command', command, cwd }).verdict).toBe(verdict);
});

test('what is allowed or asked in one repository is not in another, and a question says whose it is', () => {
  const edit = (path) => judged({ kind: 'edit', paths: [path], diff: '' }, 'reviewed');
  const read = (path) => judged({ kind: 'read', paths: [path] }).verdict;
  expect([edit('a'), edit('linked/a')]).toMatchObject([{ verdict: 'allow' }, { verdict: 'ask', isBeside: true }]);
  expect(['vault/key', '../lib/vault/key', '../lib/a'].map(read)).toEqual(['allow', 'ask', 'allow']);
  expect(judged({ kind: 'command', command: 'cd ../lib && cargo test' })).toMatchObject({
    prefix: 'cargo test',
    isBeside: true,
  });
  expect(judged({ kind: 'command', command: 'git -C ../lib commit -m x' }, 'full-auto').verdict).toBe('allow');
});
