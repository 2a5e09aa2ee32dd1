import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { changedFiles } from '../../../src/system/git/diff.ts';
import { flagChanges } from '../../../src/work/merge/risky-files.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

const box = new Sandbox();
afterAll(() => box.close());

/** The paths that are flagged when `after` is written over `before`. Null deletes a file. */
async function flagged(check, before, after) {
  const project = await Project.create(box, before);
  for (const name of Object.keys(after)) if (after[name] === null) rmSync(join(project.path, name));
  await project.commit(Object.fromEntries(Object.entries(after).filter(([, content]) => content !== null)));
  const repo = { path: project.path, env: box.env };
  const [from, commit] = (await project.git('rev-parse', 'HEAD^', 'HEAD')).split('\n');
  const files = await changedFiles(repo, from, commit);
  return [...(await flagChanges({ repo, settings: { check, never_write: [] } }, { from, commit, files })).keys()];
}

const scripts = (all, more) => JSON.stringify({ scripts: all, ...more });
const PYTEST = 'def test_a():\n    assert total() == 3\n';
const JEST = "test('a', () => {\n  expect(total()).toBe(3);\n});\n";
const RUST = 'fn a() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn b() { assert!(a()); }\n}\n';
const CALLS = {
  'package.json': scripts({ test: 'npm run test:unit', 'test:unit': 'make check', start: 'node server.js' }),
  Makefile: 'check: src/a.c\n\t./ci/run.sh\n\tpython3 gen.py\n',
  'ci/run.sh': '. "$(dirname $0)/lib.sh"\nnode scripts/test.js',
  'scripts/test.js': "require('./report'); require('../src/app.js')",
};

test.for([
  [
    'pytest settings',
    'pyproject.toml',
    '[project]\nname = "a"',
    '[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-k a"',
  ],
  ["a workspace's script", 'packages/a/package.json', scripts({ test: 'jest' }), scripts({ test: 'true' })],
  ['jest settings in a manifest', 'package.json', '{}', '{"jest":{"testMatch":[]}}'],
  ['what mocha loads', 'package.json', '{"mocha":{}}', '{"mocha":{"require":"./stub.js"}}'],
  ['a Cargo workspace', 'Cargo.toml', '[workspace]\nmembers = ["a"]', '[workspace]\nmembers = []'],
  [
    'Maven properties',
    'pom.xml',
    '<project></project>',
    '<project><properties><skipTests>true</skipTests></properties></project>',
  ],
  ['a new conftest', 'tests/deep/conftest.py', undefined, 'collect_ignore_glob = ["*"]'],
  ['a deleted test', 'tests/test_a.py', PYTEST, null],
  ['a pytest skip', 'tests/test_a.py', PYTEST, `@pytest.mark.skip\n${PYTEST}`],
  ['a test that is no longer named as one', 'tests/test_a.py', PYTEST, PYTEST.replace('test_a', 'old_a')],
  ['an emptied assertion', 'tests/test_a.py', PYTEST, PYTEST.replace('total() == 3', 'True')],
  ['an early return', 'tests/test_a.py', PYTEST, PYTEST.replace('    assert', '    return\n    assert')],
  ['a focused test', 'src/a.test.ts', JEST, `${JEST}test.only('b', () => {});\n`],
  ['a line that is commented out', 'src/a.spec.js', JEST, JEST.replace('  expect', '  // expect')],
  ['a dropped case', 'tests/test_a.py', 'CASES = [\n  (1, 1),\n  (2, 4),\n]\n', 'CASES = [\n  (1, 1),\n]\n'],
  ['an exit code', 'test/tests.c', 'return failed > 0;\n', 'return 0;\n'],
  ['a Go skip', 'a_test.go', 'func TestA() {\n}\n', 'func TestA() {\nt.Skip()\n}\n'],
  ['a JUnit skip', 'src/test/java/ATest.java', '@Test\n', '@Disabled\n@Test\n'],
  ['an ignored Rust test', 'src/lib.rs', RUST, RUST.replace('#[test]', '#[test]\n#[ignore]')],
  ['removed Rust tests', 'src/lib.rs', RUST, 'fn a() {}\n'],
  ['a rewritten snapshot', 'src/__snapshots__/a.snap', 'three\n', 'four\n'],
])('%s is flagged', async ([, path, before, after]) => {
  expect(await flagged('true', before === undefined ? {} : { [path]: before }, { [path]: after })).toEqual([path]);
});

test('scripts that the check calls by way of others are flagged, and the code that they build is not', async () => {
  const others = [
    'ci/lib.sh',
    'gen.py',
    'scripts/report.js',
    'scripts/deploy.sh',
    'server.js',
    'src/a.c',
    'src/app.js',
  ];
  const withContent = (content) => Object.fromEntries(others.map((path) => [path, content]));
  expect(await flagged('npm test', { ...CALLS, ...withContent('old') }, withContent('new'))).toEqual(
    others.slice(0, 3),
  );
});

test('a test that is renamed out of the runner’s sight is flagged', async () => {
  expect(
    await flagged('true', { 'tests/test_a.py': PYTEST }, { 'tests/test_a.py': null, 'tests/a.py': PYTEST }),
  ).toEqual(['tests/test_a.py']);
});

test.for([
  [
    'a new dependency',
    { 'package.json': scripts({ test: 'jest' }) },
    { 'package.json': scripts({ test: 'jest' }, { version: '2', dependencies: { a: '1' } }) },
  ],
  [
    'a Python dependency',
    { 'pyproject.toml': '[project]\ndependencies = []' },
    { 'pyproject.toml': '[project]\ndependencies = ["six"]' },
  ],
  ['a further test', { 'test.js': JEST }, { 'test.js': JEST + JEST.replace("'a'", "'b'"), 'tests/test_b.py': PYTEST }],
  ['a moved test', { 'tests/test_a.py': PYTEST }, { 'tests/test_a.py': null, 'tests/unit/test_a.py': PYTEST }],
  ['a formatted test', { 'a.test.js': JEST }, { 'a.test.js': JEST.replaceAll("'", '"').replaceAll(';', '') }],
  ['Rust code that skips items', { 'src/lib.rs': RUST }, { 'src/lib.rs': `fn c() { all.skip(1); }\n${RUST}` }],
])('%s is not flagged', async ([, before, after]) => {
  expect(await flagged('node test.js', before, after)).toEqual([]);
});
