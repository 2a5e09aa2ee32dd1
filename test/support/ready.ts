import { basename } from 'node:path';
import { eventually } from './sandbox.ts';

/** A project's ready worktrees whose set-up has passed, as `gc` lists them. */
export async function readyIn(box, project) {
  const listed = await box.api.call('disk.collect', { isDry: true });
  return listed.filter(
    (one) => one.isReady && one.worktreeBytes > 0 && one.title.endsWith(` ${basename(project.path)}`),
  );
}

/** The ids of those for jobs, once there are as many and none of them is among `without`. */
export const untilReady = (box, project, count = 1, without = []) =>
  eventually(async () => {
    const ids = (await readyIn(box, project)).map(({ id }) => id).filter((id) => !id.startsWith('check-'));
    return ids.length === count && !ids.some((id) => without.includes(id)) && ids;
  }, `${count} ready worktrees`);

export const untilMergeIsReady = (box, project) =>
  eventually(async () => (await readyIn(box, project)).some(({ id }) => id.startsWith('check-')), "the merge's folder");
