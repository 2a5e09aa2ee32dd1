// Where a new job starts, and where it is to land.
import type { Context } from '../../core/context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { currentBranch } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import type { Environment } from '../../system/process/environment.ts';
import { type PullStart, startFromPull } from '../github/continue.ts';
import { beginWithAdopted } from './adopt.ts';
import type { Begin } from './beginning.ts';
import { findBranch } from './branch.ts';
import { beginWithFiles } from './files.ts';
import { refuseAt, type StartInputs } from './inputs.ts';
import { findBase, jobOfBranch, requireNotFromFork, type Target } from './stack.ts';

type Wishes = StartInputs & { after?: string[]; backlog?: boolean; plan?: boolean };

/** What the rest of muxcrew has settled already. */
interface Given {
  base?: string;
  begin?: Begin;
  crew?: unknown;
  bakeoff?: unknown;
  inherit?: unknown;
}

const FLAGS = {
  from: '--from',
  fromPr: '--from-pr',
  withChanges: '--with-changes',
  adopt: 'adopt',
  base: '--base',
} as const;

/** For a plain job it gives nothing, and asks neither git nor the database. */
export async function chooseStart(
  context: Context,
  project: Project,
  env: Environment,
  wishes: Wishes,
  given: Given,
): Promise<Partial<Target> & Partial<PullStart>> {
  requireCompatible(project, wishes, given);
  const repo = { path: project.path, env };
  const named = given.base ?? wishes.base;
  if (wishes.fromPr) {
    const start = await startFromPull(repo, wishes.fromPr, named);
    return { ...start, bottom: start.base };
  }
  const target = named === undefined ? undefined : await findBase(context, project, repo, named);
  return { ...target, begin: given.begin ?? (await findBegin(context, project, repo, wishes, target?.base)) };
}

function requireCompatible(project: Project, wishes: Wishes, given: Given): void {
  const used = (Object.keys(FLAGS) as (keyof typeof FLAGS)[]).filter((name) => wishes[name]);
  if (used[0] && project.inPlace)
    throw refuseAt(used[0], `This project is edited in place, and ${FLAGS[used[0]]} needs a worktree.`);
  if (wishes.base && given.base && wishes.base !== given.base)
    throw refuseAt('base', `This job is for ${given.base}, so --base cannot name another.`);
  const [first, second] = used.filter((name) => name !== 'base');
  if (!first) return;
  const other = second ? FLAGS[second] : given.begin?.name;
  if (other) throw refuseAt(first, `A job has one start, so ${FLAGS[first]} cannot go with ${other}.`);
  if (wishes.after?.length)
    throw refuseAt('after', `--after starts a job from what others have landed, so it cannot go with ${FLAGS[first]}.`);
  if (wishes.fromPr && given.bakeoff)
    throw refuseAt('fromPr', 'A pull request has one branch to push to, so --from-pr cannot go with --bakeoff.');
  const needsAgent = {
    plan: wishes.plan,
    backlog: wishes.backlog,
    team: given.crew,
    bakeoff: given.bakeoff,
    resume: given.inherit,
  };
  const [clash] = Object.entries(needsAgent).find(([, value]) => value) ?? [];
  if (wishes.adopt && clash)
    throw refuseAt('adopt', `Adopted work goes straight to its check, so it cannot go with --${clash}.`);
}

async function findBegin(
  context: Context,
  project: Project,
  repo: Checkout,
  { from, withChanges, adopt }: Wishes,
  named: string | undefined,
): Promise<Begin | undefined> {
  if (!from && !withChanges && !adopt) return undefined;
  const current = await currentBranch(repo);
  const base = named ?? current;
  if (adopt) return beginWithAdopted(context, project, repo, adopt, base);
  if (from) {
    const { commit, name, isLocal, remoteBranch } = await findBranch(repo, from, 'from');
    if (isLocal && name === base)
      throw refuseAt(
        'from',
        `${name} is the branch that the job would merge into. Name another with --base, or leave --from out.`,
      );
    const owner = isLocal ? await jobOfBranch(context, project, name) : undefined;
    if (owner) requireNotFromFork(owner, 'from');
    const isPersons = isLocal && !owner;
    return { commit, name: `the branch ${name}`, branch: isPersons ? name : undefined, remoteBranch, field: 'from' };
  }
  if (base !== current)
    throw refuseAt(
      'withChanges',
      `Your changes are on ${current ?? 'a detached HEAD'}, so --with-changes cannot go with --base ${base}.`,
    );
  const files = await beginWithFiles(repo, 'withChanges');
  if (!files.tree && files.warning) throw refuseAt('withChanges', `There is nothing else to copy. ${files.warning}`);
  return files.tree ? { ...files, name: "the checkout's uncommitted changes", isCopy: true } : undefined;
}
