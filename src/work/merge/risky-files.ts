import { basename, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'smol-toml';
import { isProtected } from '../../engines/policy/paths.ts';
import type { FileChange } from '../../system/git/diff.ts';
import type { Change } from '../../system/git/fork.ts';
import { hooksPath } from '../../system/git/hooks.ts';
import { readCommitted } from '../../system/git/repository.ts';
import { filesWithSecrets } from '../../system/git/secrets.ts';
import { isInside } from '../../system/home/inside.ts';
import type { TaskSite } from '../jobs/site.ts';
import { filesOfCheck } from './check-scripts.ts';
import { isTestFile, WEAKENINGS, weakenedTests } from './weakened-tests.ts';

/** For each changed file that deserves a closer look than the rest: why. */
export type Flags = Map<string, string>;

export const HOLDS_SECRET = 'looks like a key or a password';
const PART_OF_CHECK = 'part of the check or set-up';
/** The reasons which mean that the check may prove less than it did. */
export const TOUCHES_CHECK: string[] = [PART_OF_CHECK, ...Object.values(WEAKENINGS)];

const EXECUTABLE_SETTINGS =
  /^(\.muxcrew\/|\.claude\/|\.codex\/|\.gemini\/|\.opencode\/|\.github\/workflows\/|\.husky\/|(\.mcp\.json|opencode\.jsonc?|\.worktreeinclude|\.gitmodules|\.npmrc|\.envrc|\.tool-versions|\.?mise(\.\w+)*\.toml|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$)/;

/** Files that a test runner or a build tool reads by itself, in whichever folder they are. */
const TOOL_SETTINGS = [
  /^((GNUm|[Mm])akefile|\.?[Jj]ustfile|Taskfile\.ya?ml|CMakeLists\.txt|build\.rs|go\.work|phpunit(\.dist)?\.xml.*)$/,
  /^(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|setup\.(cfg|py)|\.coveragerc|(sitecustomize|usercustomize|pytest|unittest)\.py)$/,
  /^(jest|vitest|vite|playwright|cypress|karma|ava|babel|eslint)\.(config|conf|workspace|setup)(\.\w+)+$/,
  /^(\.(mocharc|nycrc|c8rc|taprc|babelrc|eslintrc|yarnrc|pnpmfile)(\.\w+)?|\.npmrc|setupTests\.\w+|tsconfig.*\.json)$/,
  /^(pnpm-workspace\.yaml|turbo\.json|nx\.json|lerna\.json|bunfig\.toml|biome\.jsonc?|deno\.jsonc?)$/,
  /^(mvnw|gradlew|(maven|jvm)\.config|gradle\.properties|junit-platform\.properties|testng\.xml|.*\.gradle(\.kts)?)$/,
  /^(\.rspec|Rakefile|(spec|rails|test)_helper\.rb)$/,
];
const CARGO_SETTINGS = /(^|\/)(\.cargo\/config(\.toml)?|\.config\/nextest\.toml)$/;

/** What a manifest says about the package and what it depends on. Anything else in one may steer the check. */
const DESCRIPTIVE_KEY =
  /^((dev|peer|optional|build)?-?dependencies|dependency-groups|require(-dev)?|name|version|description|keywords|licen[sc]e|authors?|maintainers|homepage|repository|bugs|urls|readme|classifiers|categories)$/i;
const PACKAGE_TABLE =
  /^(\/(project|(workspace\/)?package|workspace|target(\/[^/]+)?|tool(\/poetry(\/group(\/[^/]+)?)?)?))?$/;
const MANIFESTS: Record<string, (text: string) => unknown> = {
  'package.json': (text) => withoutDescription(JSON.parse(text)),
  'composer.json': (text) => withoutDescription(JSON.parse(text)),
  'pyproject.toml': (text) => withoutDescription(parse(text)),
  'Cargo.toml': (text) => withoutDescription(parse(text)),
  'pom.xml': (text) => text.replace(/<(dependencies|version|description)>[\s\S]*?<\/\1>|\s+/g, ''),
};

export async function flagChanges(site: TaskSite, change: Change & { files: FileChange[] }): Promise<Flags> {
  const { repo, settings } = site;
  const [called, weakened, withSecrets, hooks] = await Promise.all([
    filesOfCheck(site, change),
    weakenedTests(repo, change),
    filesWithSecrets(repo, change),
    hooksPath(repo),
  ]);

  async function reasonFor({ path, removed }: FileChange): Promise<string | undefined> {
    if (withSecrets.includes(path)) return HOLDS_SECRET;
    if (weakened.has(path)) return weakened.get(path);
    const isSetting = TOOL_SETTINGS.some((names) => names.test(basename(path))) || CARGO_SETTINGS.test(path);
    // A manifest that a command names changes with most work, and so does a test, which is harmless while it only grows.
    const onlyGrows = isTestFile(path) && removed === 0 && !/\.(ba)?sh$/.test(path);
    const isJudgedByContent = Object.hasOwn(MANIFESTS, basename(path)) || onlyGrows;
    if (isSetting || (called.has(path) && !isJudgedByContent) || (await steersCheck(site, change, path)))
      return PART_OF_CHECK;
    if (isProtected(path, settings.never_write)) return 'a guarded path';
    if (EXECUTABLE_SETTINGS.test(path)) return 'can run commands or widen permissions';
    return hooks && isInside(resolve(repo.path, path), resolve(repo.path, hooks)) ? 'a git hook' : undefined;
  }
  const flags: Flags = new Map();
  for (const file of change.files) {
    const reason = await reasonFor(file);
    if (reason) flags.set(file.path, reason);
  }
  return flags;
}

async function steersCheck({ repo }: TaskSite, { from, commit }: Change, path: string): Promise<boolean> {
  const read = Object.hasOwn(MANIFESTS, basename(path)) ? MANIFESTS[basename(path)] : undefined;
  if (!read) return false;
  const versions = await Promise.all([from, commit].map((one) => readCommitted(repo, one, path)));
  try {
    const [before, after] = versions.map((bytes) => bytes && read(new TextDecoder().decode(bytes)));
    return !isDeepStrictEqual(before, after);
  } catch {
    return true;
  }
}

/** Those names mean something else in a tool's settings, so only the tables that describe the package lose them. */
function withoutDescription(value: unknown, path = ''): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value) || !PACKAGE_TABLE.test(path)) return value;
  const kept = Object.entries(value)
    .filter(([key]) => !DESCRIPTIVE_KEY.test(key))
    .map(([key, inner]) => [key, withoutDescription(inner, `${path}/${key}`)])
    .filter(([, inner]) => inner !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
