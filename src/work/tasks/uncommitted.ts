import { isDeepStrictEqual } from 'node:util';
import { REPOSITORY_CONFIG, type Survey, surveyFolder } from '../../core/projects/survey.ts';
import { uncommittedPaths } from '../../system/git/repository.ts';
import { checkoutsOfBranch } from '../../system/git/worktree.ts';
import type { Site } from '../jobs/site.ts';
import { findCheckout } from '../jobs/types.ts';

/** What is uncommitted where the branch that the job starts from is checked out, and so is not in the job. */
export async function pathsLeftBehind({ job, repo }: Site): Promise<string[]> {
  const { base, beginning, stackedOn } = findCheckout(job) ?? {};
  if (beginning ? beginning.files !== beginning.commit : stackedOn) return [];
  const branch = beginning ? beginning.branch : base;
  const [path] = branch ? await checkoutsOfBranch(repo, branch) : [];
  if (!path) return [];
  const paths = await uncommittedPaths({ ...repo, path });
  if (!job.crew) return paths;

  // A crew's definition is read from the checkout, committed or not. The settings beside it are not.
  const others = paths.filter((one) => !one.startsWith('.muxcrew/'));
  const isInForce = isDeepStrictEqual(besidesCrew(job.survey), besidesCrew(await surveyFolder(path)));
  return isInForce ? others : [REPOSITORY_CONFIG, ...others];
}

function besidesCrew({ harmless, needsTrust }: Survey) {
  const { teams: _teams, engine: _engine, model: _model, tier: _tier, ...rest } = harmless;
  return { ...rest, ...needsTrust?.settings };
}
