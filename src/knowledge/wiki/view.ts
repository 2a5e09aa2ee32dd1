import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { getProject } from '../../core/projects/find.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { mentionsIn } from '../../lib/markdown/mentions.ts';
import type { Db } from '../../system/db/store.ts';
import { isKept, pagesLinkingTo, pagesNamed, pagesWhere, revisionOf } from './find.ts';
import { proposalsFor } from './proposals.ts';
import { pages, REVISION_STATES, type Revision, type WikiPage } from './tables.ts';
import { ancestorsOf } from './write.ts';

export const pageSummary = z.object({
  id: z.string(),
  name: z.string(),
  title: z.string(),
  parentId: z.string().nullable(),
  isGeneral: z.boolean(),
  state: z.enum(['published', 'unreviewed', 'removed']),
  revision: z.int().nullable().describe('The live one, which a save must name as its base'),
  updatedAt: z.iso.datetime(),
});

export const revisionView = z.object({
  number: z.int(),
  base: z.int().nullable(),
  title: z.string(),
  state: z.enum(REVISION_STATES),
  author: z.string(),
  by: z.enum(['person', 'agent']),
  jobId: z.string().nullable(),
  note: z.string().nullable(),
  createdAt: z.iso.datetime(),
});

const related = z.array(pageSummary);

export const pageView = pageSummary.extend({
  text: z.string(),
  shown: revisionView.describe('The revision that the text is of'),
  project: z.string().nullable(),
  breadcrumbs: related,
  children: related,
  links: related,
  backlinks: related,
  proposals: z.array(z.string()).describe('The ids of open decisions'),
});

export function summarise(page: WikiPage): z.infer<typeof pageSummary> {
  const { id, name, title, parentId, projectId, revision, updatedAt, removedAt } = page;
  const live = revision === null ? 'unreviewed' : 'published';
  return {
    id,
    name,
    title,
    parentId,
    isGeneral: projectId === GENERAL,
    state: removedAt ? 'removed' : live,
    revision,
    updatedAt: updatedAt.toISOString(),
  };
}

export function viewRevision(revision: Omit<Revision, 'text' | 'pageId'>): z.infer<typeof revisionView> {
  const { number, base, title, state, author, by, jobId, note, createdAt } = revision;
  return { number, base, title, state, author, by, jobId, note, createdAt: createdAt.toISOString() };
}

export async function viewPage(db: Db, page: WikiPage, number?: number): Promise<z.infer<typeof pageView>> {
  const shown = await revisionOf(db, page, number);
  const [breadcrumbs, children, linked, backlinks, proposals, project] = await Promise.all([
    ancestorsOf({ db }, page),
    pagesWhere(db, and(isKept, eq(pages.parentId, page.id))),
    pagesNamed(db, page.projectId, mentionsIn(shown.text)),
    pagesLinkingTo(db, page),
    proposalsFor(db, page.id),
    getProject(db, page.projectId),
  ]);
  return {
    ...summarise(page),
    title: shown.title,
    text: shown.text,
    shown: viewRevision(shown),
    project: page.projectId === GENERAL ? null : project.path,
    breadcrumbs: breadcrumbs.map(summarise),
    children: children.map(summarise),
    links: linked.map(summarise),
    backlinks: backlinks.map(summarise),
    proposals: proposals.map(({ id }) => id),
  };
}
