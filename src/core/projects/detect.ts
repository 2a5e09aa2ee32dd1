import { parseObject } from '../../lib/text/lines.ts';
import { detectPython } from './detect-python.ts';
import type { Detected, Texts } from './detected.ts';

/** The top of a project's files: at a commit, or on disk for a project that is edited in place. */
export interface Files {
  names: string[];
  read(path: string): Promise<Buffer | undefined>;
}

/** In order of precedence. None of these commands rewrites its lockfile. */
const NODE_LOCKFILES = [
  { name: 'pnpm-lock.yaml', setup: 'pnpm install --frozen-lockfile', check: 'pnpm test' },
  { name: 'yarn.lock', setup: 'yarn install --frozen-lockfile', check: 'yarn test' },
  { name: 'bun.lock', setup: 'bun install --frozen-lockfile', check: 'bun run test' },
  { name: 'bun.lockb', setup: 'bun install --frozen-lockfile', check: 'bun run test' },
  { name: 'package-lock.json', setup: 'npm ci', check: 'npm test' },
  { name: 'npm-shrinkwrap.json', setup: 'npm ci', check: 'npm test' },
];

const WITHOUT_LOCKFILE: Record<string, Detected> = {
  npm: { setup: 'npm install --no-package-lock', check: 'npm test' },
  pnpm: { setup: 'pnpm install --no-lockfile', check: 'pnpm test' },
  yarn: { setup: 'yarn install', check: 'yarn test' },
  bun: { setup: 'bun install --no-save', check: 'bun run test' },
};

/** When one of these changes, a job's worktree is set up again. */
export const DEPENDENCY_FILES = [
  ...NODE_LOCKFILES.map(({ name }) => name),
  ...['package.json', 'Cargo.lock', 'go.sum', 'Gemfile', 'Gemfile.lock', 'composer.json', 'composer.lock'],
  ...['pyproject.toml', 'uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock', 'requirements.txt'],
];

/** Every language of a project is set up. The first one that has tests gives the check. */
export async function detectCommands({ names, read }: Files): Promise<Detected> {
  const text = async (path: string) =>
    names.includes(path.split('/')[0] ?? '') ? new TextDecoder().decode(await read(path)) : '';
  const detectors = [detectNode, detectCompiled, detectPython, detectRuby, detectPhp, detectTestTarget];
  const found = await Promise.all(detectors.map((detect) => detect({ names, text })));
  return {
    setup: found.flatMap(({ setup }) => setup ?? []).join(' && ') || undefined,
    check: found.find(({ check }) => check)?.check,
    python: found.find(({ python }) => python)?.python,
  };
}

async function detectNode({ names, text }: Texts): Promise<Detected> {
  const manifest = parseObject(await text('package.json')) ?? {};
  const locked = NODE_LOCKFILES.find(({ name }) => names.includes(name));
  const manager = names.includes('pnpm-workspace.yaml') ? 'pnpm' : String(manifest.packageManager).split('@')[0];
  const { setup, check } = locked ?? WITHOUT_LOCKFILE[manager ?? ''] ?? WITHOUT_LOCKFILE.npm ?? {};
  const hasPackages =
    manager === 'pnpm' ||
    ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies', 'workspaces'].some(
      (key) => Object.keys(manifest[key] ?? {}).length > 0,
    );
  const script = (manifest.scripts as { test?: unknown } | undefined)?.test;
  // `npm init` writes a test script that only fails.
  const hasTests = typeof script === 'string' && !script.includes('no test specified');
  return { setup: locked || hasPackages ? setup : undefined, check: hasTests ? check : undefined };
}

/** These tools fetch what they need as they build, so they have no set-up. */
async function detectCompiled({ names }: Texts): Promise<Detected> {
  const wrapperOr = (wrapper: string, program: string) => (names.includes(wrapper) ? `./${wrapper}` : program);
  if (names.includes('Cargo.toml')) return { check: 'cargo test' };
  if (names.includes('go.mod')) return { check: 'go test ./...' };
  if (names.includes('pom.xml')) return { check: `${wrapperOr('mvnw', 'mvn')} --batch-mode test` };
  // A daemon would outlive the check, and carry one job's environment into the next.
  const isGradle = names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name));
  return isGradle ? { check: `${wrapperOr('gradlew', 'gradle')} --no-daemon --build-cache test` } : {};
}

async function detectRuby({ names, text }: Texts): Promise<Detected> {
  const isBundled = names.includes('Gemfile') || names.includes('Gemfile.lock');
  const [gemfile, lock, rakefile] = await Promise.all(['Gemfile', 'Gemfile.lock', 'Rakefile'].map(text));
  const usesRspec = names.includes('.rspec') || (names.includes('spec') && /\brspec/.test(`${gemfile}${lock}`));
  const runner = usesRspec ? 'rspec' : /TestTask|task\W+test\b/.test(rakefile ?? '') && 'rake test';
  return {
    setup: isBundled ? 'bundle install' : undefined,
    check: runner ? `${isBundled ? 'bundle exec ' : ''}${runner}` : undefined,
  };
}

async function detectPhp({ names, text }: Texts): Promise<Detected> {
  const manifest = parseObject(await text('composer.json')) as { scripts?: { test?: unknown } } | undefined;
  if (!manifest && !names.includes('composer.lock')) return {};
  const usesPhpunit = names.some((name) => /^phpunit(\.dist)?\.xml/.test(name));
  const check = manifest?.scripts?.test ? 'composer test' : usesPhpunit ? 'vendor/bin/phpunit' : undefined;
  return { setup: 'composer install', check };
}

async function detectTestTarget({ names, text }: Texts): Promise<Detected> {
  const textOf = (pattern: RegExp) => text(names.find((name) => pattern.test(name)) ?? '');
  const [makefile, justfile] = await Promise.all([textOf(/^(GNUm|[Mm])akefile$/), textOf(/^\.?justfile$/i)]);
  if (/^([\w.-]+ +)*test( +[\w.-]+)* *::?(?![:=])/m.test(makefile)) return { check: 'make test' };
  return /^(@?test( [^:\n]*)?:(?!=)|alias test :=)/m.test(justfile) ? { check: 'just test' } : {};
}
