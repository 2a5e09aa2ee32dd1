import { existsSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import { readPatch } from '../../lib/patch/read.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { addWhatCanBe, treeOfFiles } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree } from '../../system/git/checkpoints/snapshot.ts';
import { patchBetween } from '../../system/git/diff.ts';
import { copiesIn, notMadeBySetUp } from '../../system/git/own-changes.ts';
import { git } from '../../system/git/run.ts';
import {
  type Changed,
  changesOf,
  type Entry,
  isAbsent,
  isSubmodule,
  nameOf,
  notIgnoredUnder,
  reversed,
  treeWith,
  withoutHunk,
} from '../../system/git/take-out.ts';
import { isInside } from '../../system/home/inside.ts';
import { resolveLinks } from '../../system/home/paths.ts';
import { forkOfWorktree } from '../jobs/diff.ts';
import { prefixOf } from '../jobs/parts.ts';
import type { TaskSite } from '../jobs/site.ts';

export interface DropRequest {
  paths: string[];
  /** What the paths are relative to. */
  folder?: string;
  /** The text of one hunk of the only path. */
  hunk?: string;
}

/** For one of the job's repositories. With no `paths`, nothing is dropped there. */
export interface DropPlan {
  site: TaskSite;
  /** The commit that the job's change starts from. */
  from: string;
  /** The trees of its files, with and without what is dropped. */
  present: string;
  wanted: string;
  paths: string[];
  /** What is dropped, in words. */
  what: string;
  isAllGone: boolean;
}

const listed = (paths: string[]) => shorten(paths.map(oneLine).join(', '), 300);
const liesIn = (path: string, folder: string) => folder === '' || `${path}/`.startsWith(`${folder}/`);

/** Works out a job's files without some of its changes, or refuses. It changes nothing. */
export async function planDrop(sites: TaskSite[], request: DropRequest): Promise<DropPlan[]> {
  const changes = await Promise.all(sites.map(changeOf));
  const chosen = new Set(request.paths.flatMap((path) => changesAt(changes, path, request.folder)));
  return Promise.all(
    changes.map((change) =>
      planOne(
        change,
        change.all.filter((one) => chosen.has(one)),
        request.hunk,
      ),
    ),
  );
}

type WholeChange = Awaited<ReturnType<typeof changeOf>>;

async function changeOf(site: TaskSite) {
  const { workplace } = site;
  const from = await forkOfWorktree(site, await git(workplace, ['rev-parse', 'HEAD']));
  const present = await treeOfFiles(asWorktree(workplace), { add: addWhatCanBe, since: from });
  return { site, from, present, all: await changesOf(workplace, from, present) };
}

async function planOne({ all, ...change }: WholeChange, chosen: Changed[], hunk?: string): Promise<DropPlan> {
  const { site, from, present } = change;
  if (chosen.length === 0) return { ...change, wanted: present, paths: [], what: '', isAllGone: all.length === 0 };
  const part = hunk === undefined ? undefined : await findPart(site, [from, present], chosen, hunk);
  const entries = part ? [part.entry] : chosen.flatMap(reversed);
  const wanted = await treeWith(site.workplace, present, entries);
  requireNoFilledSubmodule(site, chosen);
  await requireIgnoredFilesSafe(site, entries, wanted);
  const paths = entries.map((entry) => prefixOf(site.job) + nameOf(entry)).sort();
  return {
    ...change,
    wanted,
    paths,
    what: part ? `the change at line ${part.line} of ${listed(paths)}` : listed(paths),
    isAllGone: (await changesOf(site.workplace, from, wanted)).length === 0,
  };
}

/** A renamed file is found by either of its names. */
function changesAt(changes: WholeChange[], given: string, folder: string | undefined): Changed[] {
  const sites = changes.map(({ site }) => site);
  const under = (site: TaskSite, path: string) =>
    changes
      .flatMap((change) => (change.site === site ? change.all : []))
      .filter(({ before, after }) => liesIn(nameOf(before), path) || liesIn(nameOf(after), path));
  const place = fromTop(sites, given, folder);
  const found = place ? under(place.site, place.path) : [];
  if (found.length > 0) return found;
  const here = fromTop(sites, '.', folder);
  const { id } = (sites[0] as TaskSite).job;
  const advice =
    here && under(here.site, given).length > 0
      ? `Paths start at the current folder, so give ${oneLine(relative(`/${here.path}`, `/${given}`))}`
      : `See: muxcrew diff ${id} --stat`;
  const shown = (place && prefixOf(place.site.job) + place.path) || given;
  throw new Refusal('missing', `Job ${id} does not change ${oneLine(shown)}, so nothing was dropped. ${advice}`);
}

/** A folder in a worktree stands for the same one in its checkout, and any other for the top of the job's own. */
function fromTop(sites: TaskSite[], given: string, folder: string | undefined) {
  const tops = sites
    .flatMap((site) =>
      [site.workplace.path, site.repo.path].flatMap((top) => [top, resolveLinks(top)]).map((top) => ({ site, top })),
    )
    // One repository may lie inside another.
    .toSorted((one, other) => other.top.length - one.top.length);
  const locate = (path: string) => {
    const found = tops.find(({ top }) => isInside(path, top));
    return found && { site: found.site, path: relative(found.top, path) };
  };
  const own = (sites[0] as TaskSite).workplace.path;
  const start = folder && !isAbsolute(given) && locate(resolveLinks(folder)) ? resolveLinks(folder) : own;
  // A diff has `../NAME/`, wherever that repository's checkout lies.
  const asInDiff = locate(resolve(own, given));
  return locate(resolve(start, given)) ?? (asInDiff?.site === sites[0] ? undefined : asInDiff);
}

/** Undefined if the hunk is the file's whole change. */
async function findPart({ job, workplace }: TaskSite, range: [string, string], chosen: Changed[], text: string) {
  const names = chosen.map(({ after }) => nameOf(after));
  const files = readPatch(await patchBetween(workplace, ...range)).filter(({ name }) => names.includes(name));
  const [change, ...others] = chosen;
  const file = files.find(({ hunks }) => hunks.some((one) => one.text === text));
  const hunk = file?.hunks.find((one) => one.text === text);
  if (file?.isWhole) return undefined;
  // With diff.renames set otherwise, the patch may pair the files differently.
  if (!hunk || !change || others.length > 0 || nameOf(change.before) !== file?.oldName)
    throw new Refusal(
      'conflict',
      `That part of ${listed(names)} has changed since it was shown, so nothing was dropped. Read the diff of ${job.id} again.`,
    );
  const first = hunk.lines.findIndex(({ mark }) => mark !== ' ');
  const line = hunk.lines[first]?.number ?? (hunk.lines[first - 1]?.number ?? 0) + 1;
  return { entry: await withoutHunk(workplace, change, hunk), line };
}

/** Its checkout may hold commits and edits that no checkpoint would keep. */
function requireNoFilledSubmodule({ job, workplace }: TaskSite, chosen: Changed[]): void {
  const found = chosen.find(
    ({ after }) => isSubmodule(after) && existsSync(join(workplace.path, nameOf(after), '.git')),
  );
  if (!found) return;
  const how = isSubmodule(found.before) ? `check out ${found.before.id.slice(0, 12)} in it` : 'remove it with git rm';
  throw new Refusal(
    'conflict',
    `${oneLine(nameOf(found.after))} is a submodule, whose own files an undo could not bring back, so nothing was dropped. To take it out, ${how}: muxcrew shell ${job.id}`,
  );
}

/** No checkpoint holds an ignored file, and it may be a secret. So none is overwritten, and none stops being ignored. */
async function requireIgnoredFilesSafe({ job, workplace }: TaskSite, entries: Entry[], wanted: string): Promise<void> {
  const ignored = await notMadeBySetUp(asWorktree(workplace));
  const written = entries.filter((entry) => !isAbsent(entry)).map(nameOf);
  const refuse = (cause: string) =>
    new Refusal('conflict', `${cause}, so nothing was dropped. Move or delete that first: muxcrew shell ${job.id}`);
  const inTheWay = ignored.filter((path) => written.some((one) => liesIn(path, one) || liesIn(one, path)));
  if (inTheWay.length > 0) throw refuse(`It would overwrite ${listed(inTheWay)}, which git ignores`);
  if (ignored.length === 0 || !entries.some((entry) => basename(nameOf(entry)) === '.gitignore')) return;
  const copies = copiesIn(asWorktree(workplace));
  const exposed = (await notIgnoredUnder(workplace, wanted, ignored)).filter((path) => !copies.includes(path));
  if (exposed.length > 0) throw refuse(`git would no longer ignore ${listed(exposed)}`);
}
