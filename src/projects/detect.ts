import { parseObject } from '../text/lines.ts';

/** The top of a project's files: at a commit, or on disk for a project that is edited in place. */
export interface Files {
  names: string[];
  read(path: string): Promise<Buffer | undefined>;
}

export interface Detected {
  setup?: string;
  check?: string;
}

/** In order of precedence. None of these commands rewrites its lockfile. */
const LOCKFILES = [
  { name: 'pnpm-lock.yaml', setup: 'pnpm install --frozen-lockfile', test: 'pnpm test' },
  { name: 'yarn.lock', setup: 'yarn install --frozen-lockfile', test: 'yarn test' },
  { name: 'bun.lock', setup: 'bun install --frozen-lockfile', test: 'bun run test' },
  { name: 'bun.lockb', setup: 'bun install --frozen-lockfile', test: 'bun run test' },
  { name: 'package-lock.json', setup: 'npm ci', test: 'npm test' },
  { name: 'npm-shrinkwrap.json', setup: 'npm ci', test: 'npm test' },
  { name: 'uv.lock', setup: 'uv sync --frozen', python: 'uv run' },
  { name: 'poetry.lock', setup: 'poetry install', python: 'poetry run' },
  { name: 'Gemfile.lock', setup: 'bundle install' },
  { name: 'composer.lock', setup: 'composer install' },
];

/** When one of these changes, a worktree is set up again. */
export const DEPENDENCY_FILES = [
  ...LOCKFILES.map(({ name }) => name),
  'Cargo.lock',
  'go.sum',
  'requirements.txt',
  'Pipfile.lock',
];

export async function detectCommands(files: Files): Promise<Detected> {
  const locks = LOCKFILES.filter(({ name }) => files.names.includes(name));
  return { setup: locks[0]?.setup, check: await detectCheck(files, locks) };
}

async function detectCheck({ names, read }: Files, locks: typeof LOCKFILES): Promise<string | undefined> {
  const text = async (name: string) => (names.includes(name) ? new TextDecoder().decode(await read(name)) : '');
  const manifest = parseObject(await text('package.json')) as { scripts?: { test?: unknown } } | undefined;
  const script = manifest?.scripts?.test;
  // `npm init` writes a test script that only fails.
  if (typeof script === 'string' && !script.includes('no test specified'))
    return locks.find((lock) => lock.test)?.test ?? 'npm test';
  if (names.includes('Cargo.toml')) return 'cargo test';
  if (names.includes('go.mod')) return 'go test ./...';
  const settings = await Promise.all(['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt'].map(text));
  const hasTestsFolder = names.includes('tests') && names.some((name) => /^(pyproject\.toml|setup\.py)$/.test(name));
  const usesPytest =
    names.some((name) => /^(pytest\.ini|conftest\.py|test_.*\.py)$/.test(name)) ||
    settings.some((one) => one.includes('pytest'));
  if (!usesPytest && !hasTestsFolder) return undefined;
  return [locks.find((lock) => lock.python)?.python, 'pytest'].filter(Boolean).join(' ');
}
