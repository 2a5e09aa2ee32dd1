import { expect, test } from 'vitest';
import { detectCommands } from '../../../src/core/projects/detect.ts';

const tested = { 'package.json': '{"scripts":{"test":"vitest"}}' };

const pip = (...installs) =>
  ['python3 -m venv .venv', ...installs.map((what) => `.venv/bin/python -m pip install ${what}`)].join(' && ');

test.each([
  [tested, undefined, 'npm test'],
  [{ 'package.json': `\ufeff${tested['package.json']}\r\n`, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [{ ...tested, 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  [{ ...tested, 'yarn.lock': '' }, 'yarn install --frozen-lockfile', 'yarn test'],
  [{ ...tested, 'bun.lock': '' }, 'bun install --frozen-lockfile', 'bun run test'],
  [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, undefined, undefined],
  [{ 'package.json': '{}', 'go.mod': '' }, undefined, 'go test ./...'],
  [{ 'Cargo.toml': '' }, undefined, 'cargo test'],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, 'uv sync --frozen', 'uv run pytest'],
  [{ 'package.json': '{"devDependencies":{"x":"1"}}' }, 'npm install --no-package-lock', undefined],
  [{ ...tested, 'pnpm-workspace.yaml': '' }, 'pnpm install --no-lockfile', 'pnpm test'],
  [{ 'test_cart.py': '' }, pip('pytest'), 'pytest'],
  [{ 'pyproject.toml': '' }, undefined, undefined],
  [{ 'pyproject.toml': '[project]\nname = "x"' }, pip('-e .'), undefined],
  [{ 'pyproject.toml': '[tool.poetry]', tests: '' }, 'poetry install', 'poetry run pytest'],
  [
    { 'pyproject.toml': '[project.optional-dependencies]\ndocs = []\ntests = ["pytest"]' },
    pip("-e '.[tests]' pytest"),
    'pytest',
  ],
  [{ 'pyproject.toml': '[dependency-groups]\ndev = ["pytest"]' }, pip("'pip>=25.1'", '--group dev pytest'), 'pytest'],
  [{ 'setup.py': 'setup(extras_require={"test": []})', tests: '' }, pip("-e '.[test]' pytest"), 'pytest'],
  [
    { 'requirements.txt': 'six', 'requirements-dev.txt': '', tests: '' },
    pip('-r requirements.txt', '-r requirements-dev.txt', 'pytest'),
    'pytest',
  ],
  [{ 'tox.ini': '[tox]\r\n[testenv]\r\ncommands = pytest' }, pip('tox'), 'tox -e py'],
  [
    { 'pyproject.toml': '[project.optional-dependencies]\ntests = ["pytest"]', 'uv.lock': '' },
    'uv sync --frozen --extra tests',
    'uv run pytest',
  ],
  [{ 'pyproject.toml': '[project]', 'uv.lock': '', tests: '' }, 'uv sync --frozen', 'uv run --with pytest pytest'],
  [
    { 'pyproject.toml': '[tool.poetry.group.test]\noptional = true', tests: '' },
    'poetry install --with test',
    'poetry run pytest',
  ],
  [{ 'tox.ini': '[flake8]' }, undefined, undefined],
  [{ ...tested, 'package-lock.json': '', 'uv.lock': '' }, 'npm ci && uv sync --frozen', 'npm test'],
  [{ 'pom.xml': '' }, undefined, 'mvn --batch-mode test'],
  [{ 'pom.xml': '', mvnw: '' }, undefined, './mvnw --batch-mode test'],
  [{ 'settings.gradle.kts': '', gradlew: '' }, undefined, './gradlew --no-daemon --build-cache test'],
  [{ Gemfile: "gem 'rspec'", spec: '' }, 'bundle install', 'bundle exec rspec'],
  [{ Makefile: '.PHONY: test\nall test: build\n\t./run' }, undefined, 'make test'],
  [{ Makefile: 'test := 1\nunit-test:\n.PHONY: test' }, undefined, undefined],
  [{ Makefile: 'test:', 'requirements.txt': 'six' }, pip('-r requirements.txt'), 'make test'],
  [{ justfile: 'test *args: build\n  ./run' }, undefined, 'just test'],
  [{ justfile: 'test := "x"' }, undefined, undefined],
])('%j is set up with %s and checked with %s', async (files, setup, check) => {
  expect(
    await detectCommands({ names: Object.keys(files), read: async (name) => Buffer.from(files[name]) }),
  ).toMatchObject({
    setup,
    check,
  });
});
