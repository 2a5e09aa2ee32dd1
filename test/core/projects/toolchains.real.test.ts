import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { findProgram, JAVA_TRUST, providePrograms, REGISTRIES } from '../../support/programs.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({
  env: {
    ...REGISTRIES,
    LANG: 'C.UTF-8',
    MISE_OFFLINE: '1',
    GOTOOLCHAIN: 'local',
    GOFLAGS: '-modcacherw',
    npm_config_audit: 'false',
  },
});
providePrograms(
  box,
  'python3',
  'poetry',
  'pre-commit',
  'mise',
  'direnv',
  'just',
  'go',
  'make',
  'cc',
  'ld',
  'as',
  'mvn',
  'expr',
);
// rustup's own commands would look for a toolchain in the sandbox's empty home.
const rust = execFileSync(join(dirname(findProgram('cargo')), 'rustc'), ['--print', 'sysroot'], {
  encoding: 'utf8',
}).trim();
for (const name of ['cargo', 'rustc', 'rustdoc']) symlinkSync(join(rust, 'bin', name), join(box.bin, name));
box.script('Fix the cause', [{ fail: { cause: 'error', message: 'I give up.' } }]);

const shell = async (project, line, env) =>
  (await box.exec('sh', ['-ec', line], { cwd: project.path, env, reject: true })).stdout;
const activated = (venv) => ({ VIRTUAL_ENV: venv, PATH: `${venv}/bin:${box.bin}` });
const writing = (files) => Object.entries(files).map(([write, content]) => ({ write, content }));

/** Installing packages can take longer than the sandbox waits. */
const settled = async (project, files, env) =>
  project.json(['wait', (await project.run(writing(files), [], { env })).id, '--until', 'review,failed,waiting']);

async function expectLands(project, files, env) {
  const job = await settled(project, files, env);
  expect([job.check.passed, await project.diffOf(job)]).toEqual([true, Object.keys(files)]);
  return project.json(['merge', job.id]);
}

async function expectRed(project, files, output, env) {
  const job = await settled(project, files, env);
  expect(job.state).toBe('failed');
  expect(job.check).toMatchObject({ passed: false, output: expect.stringContaining(output) });
}

const SHOP = {
  '.gitignore': '__pycache__\n/.venv\n',
  'src/shop/__init__.py': 'TOTAL = 3\n',
  'tests/test_shop.py': 'import shop\n\ndef test_total():\n    assert shop.TOTAL == 3\n',
};
const BROKEN = { 'src/shop/__init__.py': 'TOTAL = 4\n' };

test('pip install -e in an active venv hides no fault, and pre-commit fixes what it can', async () => {
  const hook = `{id: tidy, name: tidy, entry: "sed -i s/ugly/tidy/", language: system, files: notes}`;
  const project = await Project.create(box, {
    ...SHOP,
    'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
    '.pre-commit-config.yaml': `repos: [{repo: local, hooks: [${hook}]}]\n`,
    'old.txt': 'one\r\n',
  });
  project.write({ '.gitattributes': '*.txt text eol=lf\n' });
  await shell(
    project,
    'git add .gitattributes; git commit -qm LF; pre-commit install; python3 -m venv .venv; .venv/bin/pip install -e . pytest',
  );
  const env = activated(join(project.path, '.venv'));
  await Promise.all([
    expectRed(project, BROKEN, 'assert 4 == 3', env),
    expectLands(project, { 'notes.md': 'ugly\n' }, env),
  ]);
  expect([project.read('notes.md'), await project.git('show', '--name-only', '--format=')]).toEqual([
    'tidy\n',
    'notes.md',
  ]);
}, 600_000);

test.for(['src', '.'])(
  'a Python that is no active venv, with the checkout installed from %s, imports the code of the job',
  async (top) => {
    const manifest = `[project]\nname = "shop"\nversion = "1"\n${top === '.' ? '[tool.setuptools]\npackages = ["shop"]\n' : ''}`;
    const file = join('backend', top, 'shop/__init__.py');
    const project = await Project.create(box, {
      '.gitignore': '__pycache__\n*.egg-info\n',
      'backend/pyproject.toml': manifest,
      [file]: 'TOTAL = 3\n',
    });
    const shared = box.path('python');
    await shell(project, `python3 -m venv ${shared}; ${shared}/bin/pip install -e backend`);
    await project.configure('check', `${shared}/bin/python -c 'import shop; assert shop.TOTAL == 3, "NOT_THREE"'`);
    await expectRed(project, { [file]: 'TOTAL = 4\n' }, 'NOT_THREE');
  },
);

test("Poetry leaves the person's active venv as it is", async () => {
  const project = await Project.create(box, {
    ...SHOP,
    'pyproject.toml': [
      '[tool.poetry]\nname = "shop"\nversion = "1"\npackages = [{ include = "shop", from = "src" }]',
      '[tool.poetry.dependencies]\npython = "^3.10"\npytest = "*"',
      '[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"',
    ].join('\n'),
  });
  const venv = box.path('venv');
  await shell(project, `python3 -m venv ${venv}`);
  await shell(project, 'poetry install; git add .; git commit -qm Lock', activated(venv));
  await expectRed(project, BROKEN, 'assert 4 == 3', activated(venv));
  const [pointer] = globSync('lib/*/site-packages/shop.pth', { cwd: venv, absolute: true });
  expect(readFileSync(pointer, 'utf8').trim()).toBe(join(project.path, 'src'));
}, 600_000);

async function besideNeighbours(neighbours, files) {
  const top = new Project(box);
  top.write(neighbours);
  return Project.create(box, files, { path: join(top.path, 'app') });
}

test("Cargo finds a neighbour and that one's own, builds them once, and keeps nothing of the project's", async () => {
  const crate = (name, needs = '') =>
    `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${needs}`;
  const project = await besideNeighbours(
    {
      'base/Cargo.toml': crate('base', 'deep = { path = "../deep" }'),
      'base/src/lib.rs': 'pub use deep::THREE;',
      'deep/Cargo.toml': crate('deep'),
      'deep/src/lib.rs': 'pub const THREE: u8 = 3;',
    },
    {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': crate('app', 'base = { path = "../base" }'),
      'build.rs': 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/three.rs", "3").unwrap() }',
      'src/lib.rs': '#[test] fn three() { assert_eq!(base::THREE, include!(concat!(env!("OUT_DIR"), "/three.rs"))) }',
    },
  );
  await expectLands(project, { 'notes.md': '' });
  // The file that the old script wrote would still be there in a target folder that was kept whole.
  const job = await box.reach(await project.run(writing({ 'build.rs': 'fn main() {}' })), 'failed');
  expect(job.check.output).toMatch(/Compiling app[\s\S]*three\.rs/);
  expect(job.check.output).not.toContain('Compiling deep');
});

test('Go finds what a replace names', async () => {
  const project = await besideNeighbours(
    { 'base/go.mod': 'module base\ngo 1.20\n', 'base/base.go': 'package base\nconst Three = 3\n' },
    {
      'go.mod': 'module app\ngo 1.20\nrequire base v0.0.0\nreplace base => ../base\n',
      'app.go': 'package app\nimport "base"\nconst Total = base.Three\n',
    },
  );
  await expectLands(project, { 'notes.md': '' });
});

test('a package.json with no lockfile is set up, with its file: dependency, and nothing of that lands', async () => {
  const project = await besideNeighbours(
    { 'base/package.json': '{"name":"base","version":"1.0.0"}', 'base/index.js': '' },
    {
      'package.json': '{"scripts":{"test":"node app.js"},"dependencies":{"base":"file:../base"}}',
      'app.js': 'require("base")',
    },
  );
  await expectLands(project, { 'notes.md': '' });
  expect(await project.git('ls-files')).toBe('README.md\napp.js\nnotes.md\npackage.json');
});

test.for([
  ['Makefile', 'test:\n\t! grep BAD README.md\n'],
  ['justfile', 'test:\n  ! grep BAD README.md\n'],
])('the test target of a %s is the check', async ([name, content]) => {
  await expectRed(await Project.create(box, { [name]: content }), { 'README.md': 'BAD' }, 'BAD');
});

test.for([
  ['mise', 'mise.toml', '[env]\n_.path = ["{{config_root}}/tools"]\n', 'mise trust'],
  ['direnv', '.envrc', 'PATH_add tools\n', 'direnv allow'],
])(
  'a config that the person trusts for %s holds in the worktree, and no other does',
  async ([, name, content, trust]) => {
    const project = await Project.create(box, { [name]: content, 'tools/own-tool': '#!/bin/sh\ntouch "$1"\n' });
    const marker = box.path();
    await box.reach(await project.runScript(`own-tool ${marker}; touch a.txt`), 'review');
    expect(existsSync(marker)).toBe(false);

    await shell(project, trust);
    await project.configure('check', 'own-tool checked');
    project.write({ '.git/hooks/pre-commit': `#!/bin/sh\nown-tool ${marker}` });
    const job = await box.reach(await project.runScript('own-tool a.txt'), 'review');
    expect([await project.diffOf(job), existsSync(marker)]).toEqual([['a.txt'], true]);

    await box.exec('rm', [join(project.path, '.git/hooks/pre-commit')]);
    const changed = await box.reach(await project.runScript(`echo '# changed' >> ${name}`), 'failed');
    expect(changed.check).toMatchObject({ passed: false, output: expect.stringContaining('own-tool') });
  },
);

const TOOL = {
  npm: {
    'tool/package.json': '{"name":"own-tool","version":"1.0.0","bin":"main.js"}',
    'tool/main.js': '#!/usr/bin/env node\n',
  },
  go: { 'tool/go.mod': 'module own-tool\ngo 1.20\n', 'tool/main.go': 'package main\nfunc main() {}\n' },
  cargo: {
    'tool/Cargo.toml': '[package]\nname = "own-tool"\nversion = "0.1.0"\n',
    'tool/src/main.rs': 'fn main() {}',
    'tool/.gitignore': 'target\nCargo.lock\n',
  },
};

test.for([
  ['npm install -g ./tool', TOOL.npm, '.npm-global'],
  ['cd tool && npm link', TOOL.npm, '.npm-global'],
  ['cd tool && go install', TOOL.go, 'go'],
  ['cargo install --path tool', TOOL.cargo, '.cargo'],
])('after "%s" the agent has the tool, and neither the check nor the person does', async ([install, files, place]) => {
  const project = await Project.create(box, files);
  await project.configure('check', 'test ! -e needs-tool || own-tool');
  const [prefix, marker] = [join(box.env.HOME, place), box.path()];
  const env = { PATH: `${box.bin}:${prefix}/bin`, npm_config_prefix: prefix };
  const script = `(${install}) && own-tool && touch ${marker} needs-tool`;
  const job = await box.reach(await project.runScript(script, [], { env }), 'failed');
  expect(job.check.output).toContain('own-tool: not found');
  expect([existsSync(marker), existsSync(join(prefix, 'bin', 'own-tool'))]).toEqual([true, false]);
});

test("a jar that the agent installs is not in the person's Maven repository, which the agent reads", async () => {
  const pom = (needs) =>
    `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>app</artifactId><version>1</version>
    <dependencies>${needs.map((name) => `<dependency><groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version></dependency>`).join('')}</dependencies></project>`;
  const files = { 'pom.xml': pom(['persons']), '.gitignore': 'target\n', 'any.jar': '' };
  const project = await Project.create(box, files, { path: box.path('with space') });
  const java = join(dirname(findProgram('mvn')), '..', 'lib', 'jvm');
  const env = { JAVA_HOME: java, MAVEN_OPTS: `-Duser.home=${box.env.HOME} ${JAVA_TRUST}` };
  const install = (name) =>
    `mvn -q install:install-file -Dfile=any.jar -DgroupId=shop -DartifactId=${name} -Dversion=1 -Dpackaging=jar`;
  await project.configure('check', 'mvn --offline -q process-classes');
  await shell(project, `${install('persons')}; mvn -q process-classes`, env);
  const marker = box.path();
  const script = `${install('agents')}; echo '${pom(['persons', 'agents'])}' > pom.xml; mvn --offline -q process-classes && touch ${marker}`;
  const job = await box.reach(await project.runScript(script, [], { env }), 'failed');
  expect([existsSync(marker), job.check.output]).toEqual([true, expect.stringContaining('shop:agents:jar:1')]);
});

test('a crate and a program that depends on it by path change together, and a red test in either lands neither', async () => {
  const folder = box.path('code');
  const crate = (name, more, files) =>
    Project.create(
      box,
      {
        '.gitignore': '/target\nCargo.lock\n',
        'Cargo.toml': `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`,
        ...files,
      },
      { path: join(folder, name) },
    );
  const library = (name, value) =>
    `pub fn ${name}() -> u8 { ${value} }\n#[test]\nfn is_small() { assert!(${name}() < 9); }\n`;
  const program = (name, value) => `fn main() {}\n#[test]\nfn adds() { assert_eq!(prices::${name}(), ${value}); }\n`;
  const prices = await crate('prices', '', { 'src/lib.rs': library('total', 3) });
  const shop = await crate('shop', '[dependencies]\nprices = { path = "../prices" }\n', {
    'src/main.rs': program('total', 3),
  });
  await shop.json(['project', 'add']);
  await shop.configure('also', '["../prices"]');
  const change = (gives, wants) => ({
    'src/main.rs': program('sum', wants),
    '../prices/src/lib.rs': library('sum', gives),
  });
  await expectRed(shop, change(10, 10), 'is_small');
  await expectRed(shop, change(4, 5), 'adds');
  // That job's crate has been built in this check folder, and must not pass for the person's.
  const alone = await shop.run(writing({ 'src/main.rs': program('sum', 4) }), ['--no-also']);
  expect((await shop.json(['wait', alone.id, '--until', 'review,failed,waiting'])).check.passed).toBe(false);
  await expectLands(shop, change(5, 5));
  expect([shop.read('src/main.rs'), prices.read('src/lib.rs')]).toEqual(Object.values(change(5, 5)));
  for (const one of [shop, prices]) expect(await one.git('rev-list', '--count', 'main')).toBe('2');
});
