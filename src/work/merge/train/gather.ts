// Which of the approved jobs can be checked together, and the tree that each makes on top of those before it.
import type { AgentContext } from '../../../core/agent-context.ts';
import { type Survey, surveyCommit } from '../../../core/projects/survey.ts';
import { isDatabaseOutage } from '../../../system/db/errors.ts';
import { commitTree } from '../../../system/git/checkpoints/snapshot.ts';
import { applyChange, type Change } from '../../../system/git/fork.ts';
import { treeOf } from '../../../system/git/repository.ts';
import { typesOf } from '../../../system/git/transfer/packs.ts';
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

/** The base with some jobs on top. */
interface Top {
  commit: string;
  tree: string;
  survey: Survey;
}

type Layer = Top & { change: Change };

/** By project: what git has worked out for its last train, since every step of that train needs it again. */
const known = new Map<string, { bottom: Top; layers: Map<string, Layer | undefined> }>();

async function knownOn({ job, repo }: TaskSite, base: string) {
  const found = known.get(job.projectId);
  const commits = [...(found?.layers.values() ?? [])].flatMap((layer) => layer?.commit ?? []);
  const [tree, survey, types] = await Promise.all([
    treeOf(repo, base),
    surveyCommit(repo, base),
    typesOf(repo, commits),
  ]);
  const isSame = found?.bottom.commit === base && JSON.stringify(found.bottom.survey) === JSON.stringify(survey);
  // The repository may have been replaced.
  if (isSame && commits.every((commit) => types.has(commit))) return found;
  const fresh = { bottom: { commit: base, tree, survey }, layers: new Map<string, Layer | undefined>() };
  known.set(job.projectId, fresh);
  return fresh;
}

/** Leaves out a job that conflicts, adds nothing or has another check. If that is the first, there is no train. */
export async function stack(context: AgentContext, candidates: Task[], own: TaskSite, base: string): Promise<Member[]> {
  const { bottom, layers } = await knownOn(own, base);
  const members: Member[] = [];
  let top: Top = bottom;

  async function add(found: Task): Promise<boolean> {
    const site = await siteUnder(context, found, bottom.survey);
    const [first, commit] = [members[0]?.site ?? site, site?.job.commit];
    if (!site || !first || !commit || termsOf(site) !== termsOf(first)) return false;
    const key = `${top.commit} ${found.id} ${commit}`;
    if (!layers.has(key)) layers.set(key, await putOnTop(site, commit, top));
    const layer = layers.get(key);
    if (!layer) return false;
    members.push({ site, change: layer.change, tree: layer.tree });
    top = layer;
    return true;
  }

  for (const job of candidates) {
    // By itself it meets the same fault, and goes back with that.
    const isAdded = await add(job).catch((error) => (isDatabaseOutage(error) ? Promise.reject(error) : false));
    if (!isAdded && members.length === 0) break;
    // The jobs behind one that changes the project's settings are checked under the new ones.
    if (JSON.stringify(top.survey) !== JSON.stringify(bottom.survey)) break;
  }
  return members;
}

const termsOf = ({ settings }: TaskSite) => JSON.stringify([settings.check, settings.setup, settings.sandbox]);

/** With the base's settings. Undefined if the job has moved meanwhile. */
async function siteUnder(context: AgentContext, found: Task, ofBase: Survey): Promise<TaskSite | undefined> {
  const survey = await settledSurvey(context.store.db, found, ofBase);
  const isCurrent = JSON.stringify(survey) === JSON.stringify(found.survey);
  const job = isCurrent ? found : await unlessMoved(context, found, (tx, now) => updateJob(tx, now, { survey }));
  return job && siteOf(context, job);
}

async function putOnTop(site: TaskSite, commit: string, top: Top): Promise<Layer | undefined> {
  const { repo } = site;
  const change = { from: await forkOf(site, commit), commit };
  const { tree, conflicts } = await applyChange(repo, change, top.commit);
  if (conflicts.length > 0 || tree === top.tree) return undefined;
  const made = await commitTree(repo, tree, [top.commit]);
  return { change, tree, commit: made, survey: await surveyCommit(repo, made) };
}
