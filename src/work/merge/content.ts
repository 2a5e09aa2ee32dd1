// What a check or a landing commit is made from: a tree in each of the job's repositories.
import type { Context } from '../../core/context.ts';
import { detectCommands } from '../../core/projects/detect.ts';
import { digestOf } from '../../lib/digest.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { readCommitted, topLevelNames, treeOf } from '../../system/git/repository.ts';
import { partIn } from '../jobs/parts.ts';
import { siteOf, type TaskSite } from '../jobs/site.ts';

/** A tree on top of a commit, or that commit's own. */
export interface Tree {
  tree: string;
  base: string;
}

export interface Content extends Tree {
  /** Those of the job's other repositories, which are checked out beside it. */
  others?: (Tree & { projectId: string })[];
}

export type SiteTree = Tree & { site: TaskSite };

/** One repository's tree among those of all. */
export function contentOf(own: SiteTree, all: SiteTree[]): Content {
  const others = all
    .filter(({ site }) => site !== own.site)
    .map(({ site, tree, base }) => ({ projectId: site.job.projectId, tree, base }));
  return { tree: own.tree, base: own.base, ...(others.length > 0 && { others }) };
}

/** The same without the job's change, in any repository. */
export async function basesAlone(own: SiteTree, all: SiteTree[]): Promise<Content> {
  const bases = await Promise.all(
    all.map(async ({ site, base }) => ({ site, base, tree: await treeOf(site.repo, base) })),
  );
  return contentOf(bases[all.indexOf(own)] as SiteTree, bases);
}

/** Each repository of a content, the site's own first, with the set-up that its tree needs. */
export function treesIn(context: Context, own: TaskSite, { others = [], ...first }: Content) {
  const look = async (site: TaskSite, { tree, base }: Tree): Promise<SiteTree> => ({
    site: await withSetupOf(site, tree),
    tree,
    base,
  });
  return Promise.all([
    look(own, first),
    ...others.map(async (one) => look(await siteOf(context, partIn(own.job, one.projectId)), one)),
  ]);
}

/** A set-up that is detected follows the tree, which may have the project's first dependency. The check stays the base's. */
async function withSetupOf(site: TaskSite, tree: string): Promise<TaskSite> {
  const { job, repo, settings } = site;
  if (settings.setup !== job.survey.detected.setup) return site;
  const names = await topLevelNames(repo, tree);
  const { setup, python } = await detectCommands({ names, read: (path) => readCommitted(repo, tree, path) });
  const survey = { ...job.survey, detected: { ...job.survey.detected, setup, python } };
  return { ...site, job: { ...job, survey }, settings: { ...settings, setup } };
}

/** Names these trees as their set-ups leave them. */
export const setupKey = (trees: SiteTree[]) => digestOf(trees.flatMap(({ site, tree }) => [tree, site.settings.setup]));

/** A commit of each tree, to be checked out. */
export async function commitsOf([first, ...others]: [SiteTree, ...SiteTree[]], areBases = false) {
  const commit = async ({ site, tree, base }: SiteTree) => ({
    site,
    commit: areBases ? base : await commitTree(site.repo, tree, [base], site.job.message?.committed),
  });
  return Promise.all([commit(first), ...others.map(commit)]);
}
