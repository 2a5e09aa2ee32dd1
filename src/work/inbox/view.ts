// A decision as surfaces get it: with its job, its project, what it holds up and what has come up since it was opened.
import { eq, inArray, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Decision } from '../../core/decisions/tables.ts';
import { type DecisionView, viewDecision } from '../../core/decisions/view.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { projects } from '../../core/projects/tables.ts';
import type { Db } from '../../system/db/store.ts';
import { contenderName } from '../board/pick.ts';
import { conversations } from '../conversations/tables.ts';
import { jobs } from '../jobs/tables.ts';
import { tasks } from '../tasks/tables.ts';
import { workspaces } from '../workspaces/tables.ts';
import { describeHoldUp, findHoldUps, type HoldUp, mostHeldUpFirst } from './hold-ups.ts';
import { findMergeWarnings } from './merge-warnings.ts';

export interface Entry extends HoldUp {
  view: DecisionView;
  projectId: string | undefined;
}

export const viewDecisions = async (db: Db, decisions: Decision[]) =>
  (await entriesOf(db, decisions)).map(({ view }) => view);

/** What holds up the most comes first, and among equals the oldest. */
export const sortedEntries = async (db: Db, open: Decision[]) => (await entriesOf(db, open)).sort(mostHeldUpFirst);

async function entriesOf(db: Db, decisions: Decision[]): Promise<Entry[]> {
  if (decisions.length === 0) return [];
  const [owners, known, warningsOf, holdUpOf] = await Promise.all([
    ownersOf(db, decisions),
    db.select({ id: projects.id, path: projects.path }).from(projects),
    findMergeWarnings(db, decisions),
    findHoldUps(db, decisions),
  ]);
  const folders = known.map(({ path }) => path);
  return decisions.map((decision) => {
    const job = owners.get(decision.jobId ?? '');
    const { projectId, title = null } = job ?? decision.card.owner ?? {};
    const project = known.find(({ id }) => id === projectId && id !== GENERAL)?.path ?? null;
    const [plain, warnings, holdUp] = [viewDecision(decision), warningsOf(decision), holdUpOf(decision, job?.ownerId)];
    const view: DecisionView = {
      ...plain,
      // Contenders share a title.
      jobTitle: job?.contender && decision.kind !== 'pick' ? `${title} (${job.contender})` : title,
      project,
      projectName: project && shortName(project, folders),
      host: job?.host ?? null,
      holdsUp: describeHoldUp(holdUp),
      warnings: [...plain.sections.flatMap((one) => ('isBlocker' in one ? one.text : [])), ...warnings],
      sections: withWarnings(plain, warnings),
    };
    return { ...holdUp, view, projectId };
  });
}

/** After a blocker, and before the rest. */
function withWarnings({ sections }: DecisionView, warnings: string[]): DecisionView['sections'] {
  const place = sections.filter((one) => 'isBlocker' in one).length;
  return sections.toSpliced(place, 0, ...warnings.map((text) => ({ kind: 'warning' as const, text })));
}

/** A member's card is named after the job that it works for, and has that job's host. */
async function ownersOf(db: Db, decisions: Decision[]) {
  const parent = alias(jobs, 'parent');
  const hostHolder = sql`case when ${jobs.kind} in ('member', 'preview') then ${jobs.parentId} else ${jobs.id} end`;
  const rows = await db
    .select({
      id: jobs.id,
      kind: jobs.kind,
      title: jobs.title,
      projectId: jobs.projectId,
      parentId: jobs.parentId,
      parentTitle: parent.title,
      bakeoff: tasks.bakeoff,
      host: workspaces.host,
      worker: { engine: conversations.engine, tier: conversations.tier, model: conversations.model },
    })
    .from(jobs)
    .leftJoin(tasks, eq(tasks.id, jobs.id))
    .leftJoin(conversations, eq(conversations.id, jobs.id))
    .leftJoin(parent, eq(parent.id, jobs.parentId))
    .leftJoin(workspaces, eq(workspaces.id, hostHolder))
    .where(
      inArray(
        jobs.id,
        decisions.flatMap(({ jobId }) => jobId ?? []),
      ),
    );
  return new Map(
    rows.map(({ id, kind, title, projectId, parentId, parentTitle, bakeoff, host, worker }) => {
      const isMember = kind === 'member';
      const name = isMember && parentTitle && !title.includes(parentTitle) ? `${parentTitle} (${title})` : title;
      return [
        id,
        {
          projectId,
          title: name,
          host: host ?? THIS_MACHINE,
          contender: bakeoff && worker && contenderName(worker),
          ownerId: (isMember && parentId) || id,
        },
      ];
    }),
  );
}

/** The folder's name, with as many of the folders above it as tell it from the others. */
function shortName(folder: string, all: string[]): string {
  const parts = folder.split('/');
  const endings = parts.map((_, index) => parts.slice(-1 - index).join('/'));
  return endings.find((ending) => !all.some((other) => other !== folder && other.endsWith(`/${ending}`))) ?? folder;
}
