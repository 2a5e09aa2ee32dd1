import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import { notesOf } from '../agents/brain.ts';
import { referToFile } from '../agents/file-references.ts';
import type { Reference } from '../agents/frame.ts';
import { findIn, requireIn } from '../agents/library.ts';
import { memoriesOf } from '../agents/memories.ts';
import { readSkills, referTo, type Skill } from '../agents/skills.ts';
import { type Attachment, isText, keepFiles, namesImage } from '../attachments/files.ts';
import type { Context } from '../context.ts';
import type { Db } from '../db/store.ts';
import { digestOf } from '../digest.ts';
import { runs } from '../runs/tables.ts';
import { mentionsIn } from '../text/mentions.ts';
import { engineById, requireAbility } from './engine-choice.ts';
import { commentsOf } from './rows.ts';
import type { Site } from './site.ts';
import type { Comment, Job } from './tables.ts';

const MOST_MENTIONS = 100;
const MOST_COMMENTS = 50;

/** The skills and the files that a text names with an `@`, and the skills that are named outright. */
export async function namedIn(context: Context, { repo, workplace }: Site, text: string, wanted: string[] = []) {
  const mentions = mentionsIn(text).slice(0, MOST_MENTIONS);
  if (mentions.length + wanted.length === 0) return { skills: [] as Skill[], references: [] as Reference[] };
  const known = await readSkills(context, repo.path);
  const isBroken = (name: string) => known.faults.some((fault) => fault.name === name);
  const names = [...wanted, ...mentions.filter((name) => findIn(known, name) || isBroken(name))];
  const skills = [...new Set(names.map((name) => requireIn(known, 'skill', name)))];
  const files = mentions.flatMap((mention) => referToFile(mention, [workplace.path, repo.path]) ?? []);
  return { skills, references: [...skills.map(referTo), ...files] };
}

/** What every run of a job should know, whatever it is asked. */
export async function backgroundOf({ store: { db } }: Context, job: Job): Promise<Reference[]> {
  const [notes, memories, comments] = await Promise.all([
    notesOf(db, job.projectId),
    job.agent && !job.sessionId ? memoriesOf(db, job.projectId, job.agent) : [],
    commentsOf(db, job.id),
  ]);
  const together = (kind: string, name: string, items: { text: string }[]) =>
    items.length > 0 ? [{ kind, name, text: items.map(({ text }) => text).join('\n\n') }] : [];
  return [
    ...together('brain', "the person's notes on this project, as they are now", notes),
    ...together('memories', 'your earlier jobs and answers, latest first', memories),
    ...referToComments(comments),
    ...job.attachments.map(referToAttachment),
  ];
}

export function referToComments(comments: Comment[]): Reference[] {
  return comments
    .slice(-MOST_COMMENTS)
    .map(({ author, by, text }) => ({ kind: 'comment', name: `${author} (${by})`, text }));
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
export async function noveltyIn(db: Db, { id, sessionId }: Job): Promise<(reference: Reference) => boolean> {
  const earlier = sessionId
    ? await db
        .select({ given: runs.given })
        .from(runs)
        .where(and(eq(runs.jobId, id), eq(runs.sessionId, sessionId)))
    : [];
  const heard = new Set(earlier.flatMap(({ given }) => given));
  return (reference) => !heard.has(digestOf(reference));
}

export async function keepAttachments(
  context: Context,
  job: Pick<Job, 'id' | 'engine'>,
  paths: string[] = [],
): Promise<Attachment[]> {
  if (paths.some(namesImage)) requireAbility(await engineById(context, job.engine), 'images');
  return keepFiles(paths, join(context.home.attachments, job.id));
}
