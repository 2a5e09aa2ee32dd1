import { basename, dirname, join, normalize } from 'node:path';
import { parseObject } from '../../lib/text/lines.ts';
import type { Change } from '../../system/git/fork.ts';
import { readCommitted } from '../../system/git/repository.ts';
import { git, splitNul } from '../../system/git/run.ts';
import type { TaskSite } from '../jobs/site.ts';
import { isTestFile } from './weakened-tests.ts';

/** Far more than a check calls. It keeps a huge repository from holding up a review. */
const MOST_READ_FILES = 300;
const WORD = /[\w@./:-]+/g;
/** Files whose commands a program runs without being told their name. */
const RECIPES: Record<string, RegExp> = {
  make: /^(GNUm|[Mm])akefile$/,
  just: /^\.?[Jj]ustfile$/,
  tox: /^tox\.(ini|toml)$/,
  nox: /^noxfile\.py$/,
  rake: /^Rakefile$/,
};
const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all|run-[sp]|concurrently)$/;
const INSTALL_SCRIPTS = ['install', 'prepare'];
/** What is a script by its name or its place, as against the code that a script builds or tests. */
const SCRIPT = /\.((ba|z)?sh|mk|just)$|(^|\/)(\.?ci|scripts?|tools?|tasks|hack|bin|build-aux)\//;
const WITHOUT_ENDING = /(^|\/)[^./]+$/;
const PROGRAM = /\.([cm]?[jt]s|py|rb|pl)$/;
const DEPENDENCY_LIST = /requirements|(^|\/)(Gemfile|Pipfile|README|LICEN[SC]E)$/;

/** The files that the check and the set-up call, however indirectly, going by the base's own scripts. */
export async function filesOfCheck({ repo, settings }: TaskSite, { from, commit }: Change): Promise<Set<string>> {
  const listings = await Promise.all(
    [from, commit].map((one) => git(repo, ['ls-tree', '-r', '-z', '--name-only', one])),
  );
  const paths = new Set(listings.flatMap(splitNul));
  const named = (pattern: RegExp) => [...paths].filter((path) => pattern.test(basename(path)));
  const read = async (path: string) => new TextDecoder().decode(await readCommitted(repo, from, path));
  const found = new Set<string>();
  const scriptNames = new Set<string>();
  let manifests: { folder: string; scripts: Record<string, unknown> }[] | undefined;

  /** `isCommand` is for a command line, where any file that is named counts. */
  async function follow(text: string, folder: string, isCommand: boolean, isProgram = false): Promise<void> {
    const words = new Set(text.match(WORD));
    for (const word of words) {
      // What is left of "$ROOT/ci/test.sh" or "$(dirname $0)/test.sh" may start from either folder.
      const forms = [word, word.replace(/^\w*\//, '')].flatMap((one) => [join(folder, one), normalize(one)]);
      const guesses = forms.flatMap((one) => (isProgram ? [one, `${one}.js`, `${one}.ts`] : one));
      const recipes = Object.hasOwn(RECIPES, word) ? named(RECIPES[word] as RegExp) : [];
      for (const path of [...guesses.filter((one) => paths.has(one)), ...recipes]) {
        const isScript =
          SCRIPT.test(path) || recipes.includes(path) || (word.includes('/') && WITHOUT_ENDING.test(path));
        const isRun = isCommand || isScript || (!isProgram && isRunIn(text, word));
        if (!isRun || found.has(path) || DEPENDENCY_LIST.test(path)) continue;
        found.add(path);
        const isReadable = isScript || (PROGRAM.test(path) && !isTestFile(path));
        if (isReadable && found.size <= MOST_READ_FILES)
          await follow(await read(path), dirname(path), false, PROGRAM.test(path));
      }
    }
    if ([...words].some((word) => PACKAGE_MANAGERS.test(word))) await followScripts([...words]);
  }

  /** A workspace's scripts are called by the same names as those at the top. */
  async function followScripts(words: string[]): Promise<void> {
    manifests ??= await readManifests(named(/^package\.json$/).slice(0, MOST_READ_FILES), read);
    const own = words.some((word) => word === 'ci' || word === 'install') ? [...words, ...INSTALL_SCRIPTS] : words;
    const fresh = own.filter((word) => !scriptNames.has(word));
    for (const word of fresh) scriptNames.add(word);
    // "test:*" has lost its star by now.
    const isCalled = (name: string) =>
      fresh.some(
        (word) => [word, `pre${word}`, `post${word}`].includes(name) || (word.endsWith(':') && name.startsWith(word)),
      );
    for (const { folder, scripts } of manifests)
      for (const [name, script] of Object.entries(scripts))
        if (isCalled(name)) await follow(String(script), folder, true);
  }

  for (const command of [settings.check, settings.setup]) await follow(command ?? '', '.', true);
  return found;
}

/** Whether a script hands the file to an interpreter, or starts it by its path. */
function isRunIn(text: string, word: string): boolean {
  if (!PROGRAM.test(word)) return false;
  const lines = text.split('\n').filter((line) => line.includes(word));
  const starts = /(^|\b(python[\d.]*|PYTHON\W*|node|tsx|ruby|perl|exec|run))[\s"'@]*$/;
  return lines.some((line) => starts.test(line.slice(0, line.indexOf(word)).slice(-100)));
}

async function readManifests(paths: string[], read: (path: string) => Promise<string>) {
  const all = [];
  for (const path of paths) {
    const scripts = (parseObject(await read(path))?.scripts ?? {}) as Record<string, unknown>;
    all.push({ folder: dirname(path), scripts });
  }
  return all;
}
