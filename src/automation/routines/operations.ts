import { isDeepStrictEqual } from 'node:util';
import { eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { getProject } from '../../core/projects/find.ts';
import { projectOrGeneral } from '../../core/projects/general.ts';
import { itemName } from '../../knowledge/agents/library-operations.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { Refusal } from '../../lib/refusal.ts';
import { requireUnchanged } from '../../lib/require-unchanged.ts';
import { nextTime } from '../../lib/time/schedule.ts';
import type { Tx } from '../../system/db/store.ts';
import { LONGEST_MESSAGE_BYTES } from '../../work/tasks/input-limits.ts';
import { fire } from './fire.ts';
import { firingView, historyOf, lastRunOf } from './history.ts';
import { ROUTINE_KINDS } from './kinds.ts';
import { buildRoutine, deleteRoutine, findRoutine, routineSettings, updateRoutine } from './save.ts';
import { addFiring } from './scheduler.ts';
import { type Routine, routines } from './tables.ts';

const text = z.string();
const routineView = z.object({
  name: text,
  project: text,
  kind: z.enum([...ROUTINE_KINDS, 'workflow']),
  cron: text,
  zone: text,
  prompt: text,
  url: text.nullable(),
  agent: text.optional(),
  engine: text.optional(),
  model: text.optional(),
  tier: text.optional(),
  budget: z.number().optional(),
  catchUp: z.boolean(),
  askMinutes: z.number(),
  maxStarts: z.int().nullable(),
  isPaused: z.boolean(),
  nextAt: z.iso.datetime().nullable(),
  last: firingView.nullable().describe('The last that was not skipped, if there is one'),
  skipped: firingView.nullable().describe('The last of all, if that was skipped'),
});

const scope = z.strictObject({
  folder: inputs.folder.optional().describe('With none, or one that is in no project, it is general'),
});
const oneRoutine = scope.extend({ name: itemName });

const earlierValues = z.object({
  ...routineSettings.omit({ kind: true, newThread: true, force: true }).shape,
  tier: text.max(20).nullish(),
  // One that was found in the prompt has not been checked as an input is.
  url: text.max(LONGEST_MESSAGE_BYTES).nullish(),
  maxStarts: z.int().nullish(),
});

const inTurn = createKeyedLock();

async function viewRoutine({ store: { db } }: Context, routine: Routine): Promise<z.infer<typeof routineView>> {
  const { name, kind, cron, zone, prompt, url, wishes, catchUp, askSeconds, nextAt } = routine;
  const [project, [latest = null], lastRun] = await Promise.all([
    getProject(db, routine.projectId),
    historyOf(db, routine.id, 1),
    lastRunOf(db, routine.id),
  ]);
  return {
    name,
    project: project.path,
    kind,
    cron,
    zone,
    prompt,
    url,
    ...wishes,
    catchUp,
    last: lastRun ?? latest,
    skipped: latest?.state === 'skipped' ? latest : null,
    askMinutes: (askSeconds ?? 0) / 60,
    maxStarts: kind === 'manager' || kind === 'chat' ? routine.maxStarts : null,
    isPaused: nextAt === null,
    nextAt: nextAt?.toISOString() ?? null,
  };
}

async function named(context: Context, { folder, name }: z.output<typeof oneRoutine>): Promise<Routine> {
  return findRoutine(context.store.db, (await projectOrGeneral(context, folder)).id, name);
}

/** Writes, and wakes the scheduler. */
function change(context: Context, { name }: Routine, write: (tx: Tx) => Promise<unknown>): Promise<void> {
  return context.store.transact(async (tx) => {
    await write(tx);
    tx.emit({ jobId: null }, { type: 'routine.changed', name });
  });
}

export const routineOperations = {
  'routines.list': defineOperation({
    summary: 'List the routines',
    input: scope.extend({ all: z.boolean().default(false) }),
    output: z.array(routineView),
    async handle(context, { folder, all }) {
      const here = all ? undefined : eq(routines.projectId, (await projectOrGeneral(context, folder)).id);
      const rows = await context.store.db.select().from(routines).where(here).orderBy(routines.name);
      return Promise.all(rows.map((routine) => viewRoutine(context, routine)));
    },
  }),

  'routines.next': defineOperation({
    summary: 'Tell when a schedule would fire next, or why it is none',
    input: z.strictObject({ cron: text.max(200), zone: text.max(100) }),
    output: z.iso.datetime(),
    handle: async (_context, schedule) => nextTime(schedule).toISOString(),
  }),

  'routines.add': defineOperation({
    summary: 'Put a chat, research, a task, a watch or a project manager on a schedule',
    input: oneRoutine.extend(routineSettings.shape),
    output: routineView,
    async handle(context, { folder, name, ...settings }) {
      const routine = await buildRoutine(context, await projectOrGeneral(context, folder), name, settings);
      await change(context, routine, async ({ db }) => {
        const added = await db.insert(routines).values(routine).onConflictDoNothing().returning({ id: routines.id });
        if (added.length === 0)
          throw new Refusal(
            'conflict',
            `There is a routine ${name} already. To change it: muxcrew routine edit ${name} --help`,
            { name: `There is a routine ${name} already. Choose another name.` },
          );
      });
      return viewRoutine(context, routine);
    },
  }),

  'routines.edit': defineOperation({
    summary: 'Change a routine. What is not given stays as it is',
    input: oneRoutine.extend({
      ...routineSettings.shape,
      was: earlierValues.optional().describe('Its fields when the edit began, as routines.list gives them'),
    }),
    output: routineView,
    handle: (context, { folder, name, was, ...settings }) =>
      inTurn(name, async () => {
        const old = await named(context, { folder, name });
        requireUnchanged(`The routine ${name}`, { was, now: await viewRoutine(context, old), wanted: settings });
        const project = await getProject(context.store.db, old.projectId);
        const routine = await buildRoutine(context, project, name, settings, old);
        // Only what the edit changes, since the scheduler may have written meanwhile.
        const changed = Object.entries(routine).filter(
          ([key, value]) => key === 'name' || !isDeepStrictEqual(value, old[key as keyof Routine]),
        );
        await change(context, routine, ({ db }) => updateRoutine(db, old.id, Object.fromEntries(changed)));
        return viewRoutine(context, routine);
      }),
  }),

  'routines.pause': defineOperation({
    summary: 'Pause a routine, or let it go on from its next time',
    input: oneRoutine.extend({ isPaused: z.boolean() }),
    output: routineView,
    async handle(context, { isPaused, ...which }) {
      const routine = await named(context, which);
      const nextAt = isPaused ? null : nextTime(routine);
      await change(context, routine, ({ db }) => updateRoutine(db, routine.id, { nextAt }));
      return viewRoutine(context, { ...routine, nextAt });
    },
  }),

  'routines.remove': defineOperation({
    summary: 'Remove a routine and its history. Its jobs and threads stay',
    input: oneRoutine,
    output: routineView,
    async handle(context, which) {
      const routine = await named(context, which);
      const view = await viewRoutine(context, routine);
      await change(context, routine, ({ db }) => deleteRoutine(db, routine.id));
      return view;
    },
  }),

  'routines.run': defineOperation({
    summary: 'Fire a routine now, just as its schedule would',
    input: oneRoutine,
    output: firingView,
    async handle(context, which) {
      const routine = await named(context, which);
      const id = await context.store.transact((tx) =>
        addFiring(tx, routine, { dueAt: new Date(), cause: 'hand', state: 'due' }),
      );
      await fire(context, id);
      const firing = (await historyOf(context.store.db, routine.id, 20)).find((one) => one.id === id);
      if (!firing) throw new Refusal('missing', `The routine ${routine.name} was removed meanwhile.`);
      return firing;
    },
  }),

  'routines.history': defineOperation({
    summary: "List a routine's firings, latest first, with what each did",
    input: oneRoutine.extend({ limit: z.int().min(1).max(1000).default(20) }),
    output: z.array(firingView),
    handle: async (context, { limit, ...which }) =>
      historyOf(context.store.db, (await named(context, which)).id, limit),
  }),
};
