// Which of the approved jobs can be checked together, and the tree that each makes on top of those before it.
import type { AgentContext } from '../../../core/agent-context.ts';
import { type Survey, surveyCommit } from '../../../core/projects/survey.ts';
import { isDatabaseOutage } from '../../../system/db/errors.ts';
import { commitTree } from '../../../system/git/checkpoints/snapshot.ts';
import { applyChange, type Change } from '../../../system/git/fork.ts';
import { treeOf } from '../../../system/git/repository.ts';
import { hostOf } from '../../hosts/set-host.ts';
import { spansRepositories } from '../../jobs/parts.ts';
import { siteOf, type TaskSite } from '../../jobs/site.ts';
import { checkoutOf, type Task } from '../../jobs/types.ts';
import { unlessMoved, updateJob } from '../../jobs/write.ts';
import { copiedBy } from '../../starting/beginning.ts';
import { settledSurvey } from '../../tasks/trust.ts';
import { forkOf } from '../../workspaces/base.ts';

/** A red train is halved until the job at fault is found, so this many need at most six checks. */
const LONGEST_TRAIN = 32;

export interface Member {
  site: TaskSite;
  change: Change;
  /** The base with this job and all before it. */
  tree: string;
}

/** One that has its own way to land, or its own terms for the check, goes alone. */
function canShare(job: Task): boolean {
  const { stackedOn, beginning } = checkoutOf(job);
  const isPlain = !spansRepositories(job) && !stackedOn && !beginning?.pullFrom && !copiedBy(job);
  return isPlain && job.landsBy === 'merge' && job.commit !== null && job.onRedBase !== 'waive' && !job.checks.isAlone;
}

/** The first job of the queue, and those that may go with it. A train that has begun takes no more. */
export function candidatesIn([first, ...others]: Task[]): Task[] {
  if (!first || !canShare(first)) return [];
  const { train } = first.checks;
  const fits = (job: Task) =>
    canShare(job) && checkoutOf(job).base === checkoutOf(first).base && hostOf(job) === hostOf(first);
  const rest = train ? train.flatMap((id) => others.filter((job) => job.id === id)) : others;
  return [first, ...rest.filter(fits)].slice(0, LONGEST_TRAIN);
}

/** Leaves out a job that conflicts, adds nothing or has another check. If that is the first, there is no train. */
export async function stack(
  context: AgentContext,
  candidates: Task[],
  { repo }: TaskSite,
  base: string,
): Promise<Member[]> {
  const survey = await surveyCommit(repo, base);
  const members: Member[] = [];
  let top = { commit: base, tree: await treeOf(repo, base) };
  for (const job of candidates) {
    const member = await putOnTop(context, job, survey, top, members[0]).catch((error) =>
      // By itself it meets the same fault, and goes back with that.
      isDatabaseOutage(error) ? Promise.reject(error) : undefined,
    );
    if (!member && members.length === 0) break;
    if (!member) continue;
    members.push(member);
    top = { commit: await commitTree(repo, member.tree, [top.commit]), tree: member.tree };
    // The jobs behind one that changes the project's settings are checked under the new ones.
    if (job !== candidates.at(-1) && JSON.stringify(await surveyCommit(repo, top.commit)) !== JSON.stringify(survey))
      break;
  }
  return members;
}

async function putOnTop(
  context: AgentContext,
  found: Task,
  ofBase: Survey,
  top: { commit: string; tree: string },
  first: Member | undefined,
): Promise<Member | undefined> {
  const survey = await settledSurvey(context.store.db, found, ofBase);
  const isCurrent = JSON.stringify(survey) === JSON.stringify(found.survey);
  const job = isCurrent ? found : await unlessMoved(context, found, (tx, now) => updateJob(tx, now, { survey }));
  if (!job?.commit) return undefined;
  const site = await siteOf(context, job);
  const terms = ({ settings }: TaskSite) => JSON.stringify([settings.check, settings.setup, settings.sandbox]);
  if (first && terms(site) !== terms(first.site)) return undefined;
  const change = { from: await forkOf(site, job.commit), commit: job.commit };
  const { tree, conflicts } = await applyChange(site.repo, change, top.commit);
  return conflicts.length > 0 || tree === top.tree ? undefined : { site, change, tree };
}
