import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { requireProject } from '../../core/projects/find.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import type { Db } from '../../system/db/store.ts';
import { refuseCredentials } from './credentials.ts';
import { notes } from './tables.ts';

/** Every run pays for every character. */
const LARGEST_BRAIN = 40_000;

export const noteView = z.object({ id: z.string(), text: z.string(), createdAt: z.iso.datetime() });

export function viewNote(note: { id: string; text: string; createdAt: Date }): z.infer<typeof noteView> {
  return { id: note.id, text: note.text, createdAt: note.createdAt.toISOString() };
}

export function notesOf(db: Db, projectId: string) {
  return db.select().from(notes).where(eq(notes.projectId, projectId)).orderBy(notes.createdAt);
}

async function findNote(db: Db, projectId: string, prefix: string) {
  const which = and(eq(notes.projectId, projectId), startsWith(notes.id, prefix));
  return theOnly(await db.select().from(notes).where(which), 'note', prefix, 'muxcrew brain ls');
}

export const brainOperations = {
  'brain.list': defineOperation({
    summary: "List the notes that each of a project's runs receives",
    input: z.strictObject({ folder: inputs.folder }),
    output: z.array(noteView),
    handle: async (context, { folder }) =>
      (await notesOf(context.store.db, (await requireProject(context, folder)).id)).map(viewNote),
  }),

  'brain.save': defineOperation({
    summary: 'Add a note, or with an id replace one',
    input: z.strictObject({
      folder: inputs.folder,
      id: inputs.id.optional(),
      text: z
        .string()
        .trim()
        .min(1, 'The note is empty. Say what every agent should know.')
        .max(LARGEST_BRAIN, `A brain holds at most ${LARGEST_BRAIN} characters. Shorten the note.`),
      was: z
        .string()
        .max(LARGEST_BRAIN)
        .optional()
        .describe('The text that this replaces. If the note has another, nothing is saved'),
    }),
    output: noteView,
    async handle(context, { folder, id: prefix, text, was }) {
      const [{ id: projectId }] = await Promise.all([requireProject(context, folder), refuseCredentials(text)]);
      return context.store.transact(async (tx) => {
        const old = prefix === undefined ? undefined : await findNote(tx.db, projectId, prefix);
        if (old && was !== undefined && was !== old.text)
          throw new Refusal('conflict', 'The note has changed since you opened it, so nothing was saved.');
        const id = old?.id ?? newId();
        const others = (await notesOf(tx.db, projectId)).filter((note) => note.id !== id);
        const size = others.reduce((sum, note) => sum + note.text.length, text.length);
        if (size > LARGEST_BRAIN)
          throw new Refusal(
            'conflict',
            `A brain holds at most ${LARGEST_BRAIN} characters. Remove a note first: muxcrew brain rm ID`,
            {
              text: `The notes would be ${size - LARGEST_BRAIN} characters too long. Shorten this one, or remove another.`,
            },
          );
        await tx.db
          .insert(notes)
          .values({ id, projectId, text })
          .onConflictDoUpdate({ target: notes.id, set: { text } });
        tx.emit({ jobId: null }, { type: 'library.changed' });
        return viewNote(await findNote(tx.db, projectId, id));
      });
    },
  }),

  'brain.remove': defineOperation({
    summary: 'Remove a note',
    input: z.strictObject({ folder: inputs.folder, id: inputs.id }),
    output: noteView,
    async handle(context, { folder, id }) {
      const project = await requireProject(context, folder);
      return context.store.transact(async (tx) => {
        const note = await findNote(tx.db, project.id, id);
        await tx.db.delete(notes).where(eq(notes.id, note.id));
        tx.emit({ jobId: null }, { type: 'library.changed' });
        return viewNote(note);
      });
    },
  }),
};
