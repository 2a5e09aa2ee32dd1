// From the view to the worktree's own git folder. git outside never opens the view, and checks all that comes from it.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { newId } from '../../../lib/ids.ts';
import { shellWord } from '../../../lib/text/shell-word.ts';
import { flushRef, followCommondir } from '../../git/durable.ts';
import { replaceFile } from '../../home/durable.ts';
import { type HeadState, namesIn, type Run } from './state.ts';

const MOST_REPLAYED_MOVES = 200;
/** File systems round their times. */
const CLOCK_SLACK_MS = 2500;

export interface Sides {
  gitFolder: string;
  view: string;
  inside: Run;
  outside: Run;
  /** Feeds the output of a script inside to git outside. */
  across(script: string, args: string[], input: string): Promise<void>;
}

/** Those written since that time. git computes each one's id anew, so none can pass for another. */
export async function importObjects({ view, gitFolder, inside, across }: Sides, since: number): Promise<void> {
  const isNew = (file: string) => (lstatSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0) >= since - CLOCK_SLACK_MS;
  const filesIn = (folder: string, pattern: RegExp) =>
    namesIn(folder).flatMap((name) => (pattern.test(name) ? join(folder, name) : []));
  const objects = join(view, 'objects');
  const loose = filesIn(objects, /^[\da-f]{2}$/)
    .flatMap((folder) => filesIn(folder, /^[\da-f]{38,62}$/))
    .filter(isNew);
  const packs = filesIn(join(objects, 'pack'), /\.idx$/).filter(isNew);
  const packed =
    packs.length > 0 ? await inside([packs.map((file) => `git show-index < ${shellWord(file)}`).join('\n')]) : '';
  const ids = [
    ...loose.map((file) => file.slice(objects.length).replaceAll('/', '')),
    ...(packed.match(/[\da-f]{40,}/g) ?? []),
  ];
  if (ids.length > 0)
    await across('git pack-objects -q --stdout --window=0', ['unpack-objects', '-q'], `${ids.join('\n')}\n`);

  const large = filesIn(join(view, 'lfs', 'objects'), /^\w\w$/).flatMap((folder) => filesIn(folder, /^\w\w$/));
  for (const file of large.flatMap((folder) => filesIn(folder, /^[\da-f]{64}$/)))
    await importLargeFile(file, join(followCommondir(gitFolder), file.slice(view.length)));
}

/** Git LFS names a file by its SHA-256. */
async function importLargeFile(from: string, to: string): Promise<void> {
  if (existsSync(to) || !lstatSync(from).isFile()) return;
  const [draft, hash] = [`${to}-${newId()}`, createHash('sha256')];
  mkdirSync(dirname(to), { recursive: true });
  await pipeline(
    createReadStream(from).on('data', (chunk) => hash.update(chunk)),
    createWriteStream(draft, { flush: true }),
  );
  if (to.endsWith(hash.digest('hex'))) renameSync(draft, to);
  else rmSync(draft);
}

export interface HeadMove {
  from: HeadState;
  to: HeadState & { commit: string };
  branch: string | undefined;
  moves: { to: string; what: string }[];
}

/** Makes the view's moves again, so that the worktree's reflog tells where the agent has been. No other branch is touched. */
export async function importHead({ outside, gitFolder }: Sides, { from, to, branch, moves }: HeadMove): Promise<void> {
  const tips = [to.commit, ...(to.tip ? [to.tip] : []), ...to.merging];
  await outside([
    'rev-list',
    '--quiet',
    '--objects',
    '--missing=allow-promisor',
    ...tips,
    '--not',
    from.commit ?? to.commit,
    '--',
  ]);
  const staysOnBranch = from.isOnOwnBranch && to.isOnOwnBranch;
  const move = (commit: string, what: string) =>
    outside(['update-ref', ...(staysOnBranch ? [] : ['--no-deref']), '-m', what, 'HEAD', commit]);
  // A command may have pruned an earlier commit.
  for (const { to: commit, what } of moves.slice(-MOST_REPLAYED_MOVES)) await move(commit, what).catch(() => {});
  if (!staysOnBranch || (await outside(['rev-parse', 'HEAD'])).trim() !== to.commit) await move(to.commit, 'moved');
  if (branch && !staysOnBranch) {
    if (to.tip) await outside(['update-ref', branch, to.tip]);
    if (to.isOnOwnBranch) await outside(['symbolic-ref', 'HEAD', branch]);
  }
  if (branch) await flushRef(gitFolder, branch);

  if (to.merging.length > 0) replaceFile(join(gitFolder, 'MERGE_HEAD'), `${to.merging.join('\n')}\n`);
  else for (const name of ['MERGE_HEAD', 'MERGE_MODE', 'MERGE_MSG']) rmSync(join(gitFolder, name), { force: true });
  // A rebase's list of steps can hold commands, so only the fact comes over.
  if (to.isRebasing) mkdirSync(join(gitFolder, 'rebase-merge'), { recursive: true });
  else
    for (const name of ['rebase-merge', 'rebase-apply'])
      rmSync(join(gitFolder, name), { recursive: true, force: true });
}

/** Entry by entry, since git trusts the paths in an index file. */
export async function importIndex({ inside, outside }: Sides): Promise<void> {
  const list = ['ls-files', '-z', '-v', '--stage'];
  const [wanted, present] = (await Promise.all([inside([`git ${list.join(' ')}`]), outside(list)])).map(
    (listing) => new Set(listing.split('\0').filter(Boolean)),
  ) as [Set<string>, Set<string>];
  const pathOf = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
  const differing = [...wanted, ...present].filter((entry) => wanted.has(entry) !== present.has(entry));
  const paths = new Set(differing.map(pathOf));
  if (paths.size === 0) return;
  const entries = [...wanted].filter((entry) => paths.has(pathOf(entry)));
  const none = '0'.repeat(differing[0]?.split(' ')[2]?.length ?? 0);
  const lines = [
    ...[...paths].map((path) => `0 ${none}\t${path}`),
    ...entries.map((entry) => entry.slice('H '.length)),
  ];
  await outside(['update-index', '-z', '--index-info'], `${lines.join('\0')}\0`);
  for (const [flag, tags] of [
    ['--skip-worktree', 'Ss'],
    ['--assume-unchanged', 'hs'],
  ] as const) {
    const marked = entries.filter((entry) => tags.includes(entry.charAt(0))).map(pathOf);
    if (marked.length > 0) await outside(['update-index', flag, '-z', '--stdin'], `${marked.join('\0')}\0`);
  }
}
