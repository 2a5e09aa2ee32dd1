// The merge queue's check folder is set up at the base while a job is in review. Which job will use it is not known, so
// that is only done for a set-up which has no use for a job's id or port.
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { findNeighbours } from '../../core/projects/neighbours.ts';
import { includedFiles } from '../../system/git/included.ts';
import { tryGit } from '../../system/git/run.ts';
import { TOOL_FOLDER } from '../../system/git/unsaved-files.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import type { TaskSite } from '../jobs/site.ts';
import {
  type CheckFolder,
  checkFolder,
  emptyCheckFolder,
  fillCheckFolder,
  MERGE_SLOT,
  type Source,
} from '../merge/check-folder.ts';
import { conditionsOf, localSettingsIn } from './conditions.ts';
import { withNewId } from './demand.ts';
import { canServe, moveTo } from './follow.ts';
import type { Recipe } from './make.ts';
import { orderFor } from './run-ahead.ts';

export const mergeFolderOf = (context: Context, projectId: string) => checkFolder(context, projectId, MERGE_SLOT);

export const nameOfFolder = ({ files }: CheckFolder) => basename(files);

const LARGEST_SETTINGS_BYTES = 1_000_000;

function mayNameJob(file: string): boolean {
  const found = statSync(file, { throwIfNoEntry: false });
  return Boolean(found?.isFile() && found.size < LARGEST_SETTINGS_BYTES && readFileSync(file).includes('MUXCREW_'));
}

export async function suitsAnyJob({ repo, settings, job }: TaskSite, commit: string): Promise<boolean> {
  if (settings.setup !== job.survey.detected.setup || settings.teardown) return false;
  const copied = (await includedFiles(repo)).filter((file) => !TOOL_FOLDER.test(file));
  if ([...copied, ...localSettingsIn(repo)].some((file) => mayNameJob(join(repo.path, file)))) return false;
  return (await tryGit(repo, ['grep', '-q', '-I', '-E', 'MUXCREW_(JOB|PORT)', commit, '--'])).exitCode === 1;
}

/** `isFree` tells whether the merge queue can still spare the folder. */
export function mergeFolder(
  context: Context,
  site: TaskSite,
  { commit, conditions, isFree }: { commit: string; conditions: string; isFree(): Promise<boolean> },
): Recipe {
  const { projectId } = site.job;
  const folder = mergeFolderOf(context, projectId);
  let isOurs = false;
  return {
    id: nameOfFolder(folder),
    lock: folder.root,
    site,
    ready: { projectId, path: folder.files, port: 0, conditions, commit },
    async fill() {
      if (!(await isFree())) return undefined;
      const { path, setup } = await fillCheckFolder(context, folder, [{ site: { ...site, isAhead: true }, commit }]);
      isOurs = true;
      // Not under that job's id, or it could fetch what only that job may.
      return orderFor(withNewId(context, site), path, setup, { CI: 'true', TMPDIR: folder.temporary });
    },
    onMade: () => replaceWorkFile(folder.untouched, ''),
    async remove() {
      // The queue empties it in any case before it uses it.
      if (isOurs && (await isFree())) await emptyCheckFolder(site.repo, folder);
      else rmSync(folder.untouched, { force: true });
    },
  };
}

/** Brings the folder to the source's commit, if it is ready and that needs no new set-up. The caller holds its lock. */
export async function takeMergeFolder(context: Context, folder: CheckFolder, sources: Source[], key: string) {
  const [name, [source, ...others]] = [nameOfFolder(folder), sources];
  const ready = context.ready.get(name);
  if (!ready || !source) return undefined;
  context.ready.delete(name);
  if (others.length > 0 || !existsSync(folder.untouched)) return undefined;
  rmSync(folder.untouched);
  const { site, commit } = source;
  const { repo, settings, job } = site;
  const { path } = ready;
  const isFit =
    site.machine === null &&
    !site.pullFrom &&
    (await conditionsOf(repo, settings, job.survey)) === ready.conditions &&
    (await canServe(repo, ready, commit)) &&
    (await findNeighbours(repo, commit)).length === 0;
  if (
    !isFit ||
    !(await moveTo(repo, ready, commit).then(
      () => true,
      () => false,
    ))
  )
    return undefined;
  replaceWorkFile(folder.stamp, key);
  return { path, paths: [path], setup: '' };
}
