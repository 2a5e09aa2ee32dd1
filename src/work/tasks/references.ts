import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { runs } from '../../core/runs/tables.ts';
import { notesOf } from '../../knowledge/agents/brain.ts';
import { referToFile } from '../../knowledge/agents/file-references.ts';
import { findIn, requireIn } from '../../knowledge/agents/library.ts';
import { memoriesOf } from '../../knowledge/agents/memories.ts';
import type { Reference } from '../../knowledge/agents/quote-outside-text.ts';
import { readSkills, referTo, type Skill } from '../../knowledge/agents/skills.ts';
import { type Attachment, isText, keepFiles, namesImage } from '../../knowledge/attachments/files.ts';
import { pagesNamed } from '../../knowledge/wiki/find.ts';
import { pagesOfJob, referToPage } from '../../knowledge/wiki/references.ts';
import { digestOf } from '../../lib/digest.ts';
import { mentionsIn } from '../../lib/markdown/mentions.ts';
import { withoutFrames } from '../../lib/text/framed.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { engineById, requireAbility } from '../conversations/engine-choice.ts';
import { commentsOf } from '../jobs/find.ts';
import type { Site } from '../jobs/site.ts';
import type { Comment } from '../jobs/tables.ts';
import { type AgentJob, ownerOf } from '../jobs/types.ts';
import { addWarning } from '../jobs/write.ts';

const MOST_COMMENTS = 50;
const NO_NOTES = 'There are none any more.';

/** The skills, files and wiki pages that a text names with an `@`, and the skills that are named outright. */
export async function namedIn(
  context: AgentContext,
  { job, repo, workplace, settings }: Site,
  text: string,
  wanted: string[] = [],
) {
  const mentions = mentionsIn(withoutFrames(text));
  if (mentions.length + wanted.length === 0) return { skills: [] as Skill[], references: [] as Reference[] };
  const known = await readSkills(context, repo.path);
  const isBroken = (name: string) => known.faults.some((fault) => fault.name === name);
  const names = [...wanted, ...mentions.filter((name) => findIn(known, name) || isBroken(name))];
  const skills = [...new Set(names.map((name) => requireIn(known, 'skill', name)))];
  // What is only in the checkout is for the person to send, and not for a brief that somebody else wrote.
  const folders = [workplace.path, ...(job.origin === 'person' || job.origin === 'routine' ? [repo.path] : [])];
  const files = mentions.flatMap((mention) => referToFile(mention, folders, settings.never_write) ?? []);
  const { db } = context.store;
  const pages = await Promise.all((await pagesNamed(db, job.projectId, mentions)).map((page) => referToPage(db, page)));
  return { skills, references: [...skills.map(referTo), ...files, ...pages] };
}

/** What every run of a job should know, whatever it is asked. */
export async function backgroundOf({ store: { db } }: Context, job: AgentJob): Promise<Reference[]> {
  const [notes, memories, comments, attached] = await Promise.all([
    notesOf(db, job.projectId),
    job.agent && !job.sessionId ? memoriesOf(db, job.projectId, job.agent) : [],
    commentsOf(db, job.id),
    pagesOfJob(db, ownerOf(job)),
  ]);
  const mentions = comments.slice(-MOST_COMMENTS).flatMap(({ text }) => mentionsIn(text));
  const named = await pagesNamed(db, job.projectId, mentions);
  const together = (kind: string, name: string, items: { text: string }[]) =>
    items.length > 0 ? [{ kind, name, text: items.map(({ text }) => text).join('\n\n') }] : [];
  return [
    {
      kind: 'brain',
      name: "the person's notes on this project, in place of any earlier ones",
      text: notes.map(({ text }) => text).join('\n\n') || NO_NOTES,
    },
    ...together('memories', 'your earlier jobs and answers, latest first', memories),
    ...referToComments(comments),
    ...job.attachments.map(referToAttachment),
    ...(await Promise.all([...attached, ...named].map((page) => referToPage(db, page)))),
  ];
}

export function referToComments(comments: Comment[]): Reference[] {
  return comments.slice(-MOST_COMMENTS).map(({ author, by, text, createdAt }) => ({
    kind: 'comment',
    name: `${author} (${by}), ${createdAt.toISOString()}`,
    text,
  }));
}

export function referToAttachment(attachment: Attachment): Reference {
  const { path } = attachment;
  const where = `The person attached this. You can read it at ${path}`;
  return {
    kind: 'attachment',
    name: basename(path),
    text: isText(attachment) ? `${where}\n\n${readFileSync(path, 'utf8')}` : where,
  };
}

/** Tells what the job's conversation has not been given yet. */
export async function newReferenceFilter(
  db: Db,
  { id, sessionId }: AgentJob,
): Promise<(reference: Reference) => boolean> {
  const earlier = sessionId
    ? await db
        .select({ given: runs.given })
        .from(runs)
        .where(and(eq(runs.jobId, id), eq(runs.sessionId, sessionId)))
        .orderBy(runs.createdAt)
    : [];
  const heard = earlier.flatMap(({ given }) => given);
  // The brain can go back to what it once was, so only its last version counts.
  const brain = heard.findLast((mark) => mark.startsWith('brain '));
  return (reference) => {
    if (reference.kind !== 'brain') return !heard.includes(markOf(reference));
    return brain ? brain !== markOf(reference) : reference.text !== NO_NOTES;
  };
}

export function markOf(reference: Reference): string {
  return `${reference.kind} ${digestOf(reference)}`;
}

export async function keepAttachments(
  context: AgentContext,
  job: Pick<AgentJob, 'id' | 'engine'>,
  paths: string[] = [],
): Promise<Attachment[]> {
  if (paths.some(namesImage)) requireAbility(await engineById(context, job.engine), 'images');
  return keepFiles(paths, join(context.home.attachments, job.id));
}

export function warnOfWithheld(tx: Tx, jobId: string, references: Reference[]): void {
  for (const { name, withheld } of references)
    if (withheld) addWarning(tx, jobId, `@${name} was not sent: ${withheld}.`);
}
