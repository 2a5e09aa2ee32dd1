import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { surveyClis } from '../../src/core/projects/cli-settings.ts';
import { Registry } from '../../src/engines/plugin-api/registry.ts';
import { judge } from '../../src/engines/policy/judge.ts';
import { isProtected } from '../../src/engines/policy/paths.ts';
import { prefixToOffer } from '../../src/engines/policy/rules.ts';
import { parseShell } from '../../src/engines/policy/shell.ts';
import { expandCommand } from '../../src/engines/project-setup.ts';

const COMMANDS = {
  all: 'Do $ARGUMENTS.',
  two: '$2 then $1',
  plain: 'Tidy.',
  run: 'See !`git status` and !{ls {{args}}}',
};

test.for([
  ['/all a "b c" $& $1', 'Do a "b c" $& $1.'],
  ['/two a "b c"\n\nPlan first.', 'b c then a\n\nPlan first.'],
  ['/plain src', 'Tidy.\n\nsrc'],
  ['/run src', 'See (run this for its output: `git status`) and (run this for its output: `ls src`)'],
  ['/help me', '/help me'],
  ['/constructor', '/constructor'],
  ['see /plain', 'see /plain'],
])('the message %j', ([message, sent]) => {
  expect(expandCommand(message, COMMANDS)).toBe(sent);
});

function surveyOf(bytes) {
  const folder = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, '.claude'));
  writeFileSync(join(folder, '.claude', 'settings.json'), bytes);
  return surveyClis(folder)?.claude;
}

const DENYING = '{\n"permissions": { "deny": ["Read(/vault/**)"] }\n}\n';

test.for([
  ['plain', DENYING],
  ['with a byte order mark and CRLF', `\uFEFF${DENYING.replaceAll('\n', '\r\n')}`],
  ['with a comment and a last comma', DENYING.replace('] }', '] }, // keys')],
])('settings that are %s keep their deny rule, and need no trust', ([, bytes]) => {
  expect(surveyOf(bytes)).toEqual({ denied: ['Read(./vault/**)'] });
});

test('settings that are cut short or in UTF-16 are a fault, and empty ones or those of another shape say nothing', () => {
  expect(surveyOf(DENYING.slice(0, 30)).fault).toContain('.claude/settings.json cannot be read');
  expect(surveyOf(Buffer.from(`\uFEFF${DENYING}`, 'utf16le')).fault).toContain('Save it as UTF-8');
  expect(['', '[]', '{"permissions": 1, "hooks": {"Stop": [null, {"hooks": 3}]}}'].map(surveyOf)).toEqual(
    Array(3).fill(undefined),
  );
});

test.for([
  ['npm run test -- a.js', 'npm run test'],
  ['cargo test --lib 2>&1 | tail -5', 'cargo test'],
  ['python3 -m pytest -k a', 'python3 -m pytest'],
  ['pytest tests/a.py', 'pytest'],
  ['sh -c true', undefined],
  ['git -c a=b commit', undefined],
  ['make && ./a', undefined],
  ['make $TARGET', undefined],
])('the prefix that is offered for %s', ([command, prefix]) => {
  const policy = { mode: 'auto-edit', root: '/w', home: '/h', userHome: '/u', rules: [] };
  expect(prefixToOffer(command, parseShell(command), '/w', policy)).toBe(prefix);
});

test('templates and the keys of fixtures are ordinary files', () => {
  const ordinary = [
    '.env.example',
    'web/.env.local.sample',
    'test/fixtures/a.pem',
    'pkg/testdata/tls/a.key',
    'id_rsa.pub',
  ];
  const guarded = [
    '.env',
    '.env.local',
    'latest/a.pem',
    'deploy/a.key',
    '.git/hooks/pre-commit.sample',
    '.ssh/id_rsa.pub',
  ];
  expect([ordinary.filter((path) => isProtected(path)), guarded.filter((path) => !isProtected(path))]).toEqual([
    [],
    [],
  ]);
  expect(isProtected('.env.example', ['*.example'])).toBe(true);
});

test("a project's ask rules hold for paths, and only publishing itself leaves the sandbox", () => {
  const { askBefore } = surveyOf(JSON.stringify({ permissions: { ask: ['Edit(./migrations/**)'] } }));
  const policy = {
    mode: 'sandboxed',
    root: '/w',
    home: '/h',
    userHome: '/u',
    rules: [],
    askBefore,
    sandbox: { places: [], temporary: '/h/t' },
  };
  const [guard] = new Registry().guards;
  const verdictOn = (action) => judge(action, policy, guard({ action, policy })).verdict;
  const commands = (...all) => all.map((command) => verdictOn({ kind: 'command', command }));
  expect(['migrations/1.sql', 'src/migrations/a'].map((path) => verdictOn({ kind: 'edit', paths: [path] }))).toEqual([
    'ask',
    'allow',
  ]);
  expect(
    commands(
      'cargo test publish',
      'npm test -- publish',
      'git stash push',
      'npm publish --dry-run',
      'rm -rf $(cat a) ~/x',
      'if',
    ),
  ).toEqual(Array(6).fill('allow'));
  expect(commands('pnpm --filter a publish', 'env A=1 git -C . push', 'mvn clean deploy', 'sh -c "sudo true"')).toEqual(
    Array(4).fill('ask'),
  );
});
