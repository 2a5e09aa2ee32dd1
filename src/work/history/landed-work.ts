// After a partial landing, a repository goes back no further than what has landed there. Its next change would otherwise
// hold that work again, or take it off the base.
import type { Checkpoint } from '../../system/git/checkpoints/checkpoints.ts';
import { hasInHistory, treeOf } from '../../system/git/repository.ts';
import { baseOf, partsOf } from '../jobs/parts.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf, findCheckout, type Job } from '../jobs/types.ts';
import { stateOf, withState } from './steps.ts';

/** The checkpoints as far as they can be gone back to. */
export async function keepingLandedWork(sites: Site[], checkpoints: Checkpoint[]): Promise<Checkpoint[]> {
  let all = checkpoints;
  for (const { job, repo } of sites) {
    const { landed, landedWork, baseCommits } = checkoutOf(job);
    if (!landedWork) continue;
    const floor = { tree: await treeOf(repo, landedWork), parents: [landedWork] };
    const since = [...landed.slice(-1), ...baseCommits.slice(baseCommits.lastIndexOf(landedWork))];
    const hasLandedWork = async (parents: string[]) => {
      const pairs = parents.flatMap((parent) => since.map((commit) => hasInHistory(repo, parent, commit)));
      return (await Promise.all(pairs)).includes(true);
    };
    const known = new Map<string, boolean>();
    const kept: Checkpoint[] = [];
    for (const one of all) {
      const { parents } = stateOf(one, job);
      const isLater = known.get(parents.join()) ?? (await hasLandedWork(parents));
      known.set(parents.join(), isLater);
      kept.push(isLater ? one : withState(one, job, floor));
    }
    all = kept;
  }
  return all;
}

/** Says so if `reached` has landed work that the checkpoint of its number had not. */
export function describeLandedWork(job: Job, wanted?: Checkpoint, reached?: Checkpoint): string | undefined {
  const isKept = (part: Job) => !wanted || !reached || stateOf(wanted, part).tree !== stateOf(reached, part).tree;
  const parts = partsOf(job).filter((part) => findCheckout(part)?.landedWork && isKept(part));
  if (parts.length === 0) return undefined;
  return `What has landed on ${parts.map(baseOf).join(' and ')} stays. To take that back: muxcrew cancel ${job.id} && muxcrew revert ${job.id}`;
}
