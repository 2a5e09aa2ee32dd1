import { eq, inArray, or, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { defineOperation } from '../../core/api/operation.ts';
import type { Hosts } from '../../core/hosts/hosts.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import { explainWaits, isReady, limitsOf, readQueue } from '../../core/runs/admit.ts';
import { findHolds } from '../../core/runs/holds.ts';
import { RUN_STATES, type Run } from '../../core/runs/tables.ts';
import { capView, dailyCap, viewCap } from '../../core/spend/caps.ts';
import { engineOfLogin, stateOf } from '../../core/spend/engine-state.ts';
import { engineStates } from '../../core/spend/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { PRIORITIES } from '../board/priorities.ts';
import { engineById } from '../conversations/engine-choice.ts';
import { jobs } from '../jobs/tables.ts';
import { readPauses } from './gates.ts';
import { ALL_ENGINES, pauses } from './tables.ts';

const optionalText = z.string().nullable();
const oneEngine = z.strictObject({ engine: z.string().max(100).optional().describe('Without it, every engine') });

const queueView = z.object({
  slots: z.object({ used: z.int(), max: z.int() }),
  pauses: z.array(
    z.object({
      engine: optionalText.describe("ENGINE@HOST for the rate limit of a host's own login"),
      model: optionalText.describe('Set if only this model waits'),
      reason: z.string(),
      until: z.iso.datetime().nullable(),
    }),
  ),
  dailyCap: capView.nullable(),
  runs: z
    .array(
      z.object({
        id: z.string(),
        jobId: z.string(),
        title: z.string(),
        engine: optionalText,
        host: z.string(),
        purpose: z.string(),
        state: z.enum(RUN_STATES),
        priority: z.enum(PRIORITIES),
        waitsFor: optionalText,
      }),
    )
    .describe('Those that have started, then the rest in the order in which they will'),
});

export const queueOperations = {
  'queue.list': defineOperation({
    summary: 'List the runs of all projects that have not ended, and why each waits',
    input: z.strictObject({}),
    output: queueView,
    handle: describeQueue,
  }),

  'queue.pause': pauseOperation('Start no more agents. Those at work go on', engineById, (db, engine = ALL_ENGINES) =>
    db.insert(pauses).values({ engine }).onConflictDoNothing(),
  ),

  'queue.resume': pauseOperation(
    'End your pauses. Naming an engine also ends its waits for a rate limit, and ENGINE@HOST only that on one host',
    requireLogin,
    async (db, engine) => {
      await db.delete(pauses).where(engine === undefined ? undefined : eq(pauses.engine, engine));
      if (engine !== undefined)
        await db
          .update(engineStates)
          .set({ limitedUntil: null, modelLimits: null })
          .where(or(eq(engineStates.engine, engine), sql`starts_with(${engineStates.engine}, ${`${engine}@`})`));
    },
  ),
};

/** A wait can outlast its host, and can then still be ended. */
async function requireLogin(context: AgentContext, login: string): Promise<void> {
  const engine = engineOfLogin(login);
  await engineById(context, engine);
  const host = login.slice(engine.length + 1);
  if (engine === login || context.hosts.added.has(host) || (await stateOf(context.store.db, login))) return;
  throw new Refusal('missing', `No host ${JSON.stringify(host)} was added. To see what waits: muxcrew queue`);
}

function pauseOperation(
  summary: string,
  requireKnown: (context: AgentContext, name: string) => Promise<unknown>,
  change: (db: Db, engine: string | undefined) => Promise<unknown>,
) {
  return defineOperation({
    summary,
    input: oneEngine,
    output: queueView,
    async handle(context, { engine }) {
      if (engine !== undefined) await requireKnown(context, engine);
      await context.store.transact(async (tx) => {
        await change(tx.db, engine);
        tx.emit({ jobId: null }, { type: 'queue.changed' });
      });
      return describeQueue(context);
    },
  });
}

async function describeQueue(context: AgentContext): Promise<z.infer<typeof queueView>> {
  const { db } = context.store;
  const home = await context.config.current();
  const limits = limitsOf(home);
  const [queue, paused, cap] = await Promise.all([readQueue(db), readPauses(db), dailyCap(db, home)]);
  const jobIds = queue.map(({ jobId }) => jobId);
  const [holds, owners] = await Promise.all([
    findHolds(context, db, queue.filter(isReady)),
    db
      .select({ id: jobs.id, title: jobs.title, priority: jobs.priority, reason: jobs.reason })
      .from(jobs)
      .where(inArray(jobs.id, jobIds)),
  ]);
  const unheld = queue.filter(({ id }) => !holds.has(id));
  const waits = explainWaits(unheld, limits, context.hosts);
  const ownerOf = new Map(owners.map((job) => [job.id, job]));
  const views = queue.map(({ id, jobId, engine, purpose, state, heldFor, machine }) => {
    const { title = '', priority = 'normal', reason = null } = ownerOf.get(jobId) ?? {};
    const waitsFor = state === 'waiting' || heldFor ? reason : (holds.get(id)?.reason ?? waits.get(id) ?? null);
    return { id, jobId, title, engine, host: hostOfMachine(machine), purpose, state, priority, waitsFor };
  });
  return {
    slots: {
      used: slotsInUse(queue),
      max: slotsInAll(context.hosts, limits.max_concurrent, queue),
    },
    pauses: paused.map(({ engine, model = null, reason, until }) => ({
      engine,
      model,
      reason,
      until: until?.toJSON() ?? null,
    })),
    dailyCap: cap ? viewCap(cap) : null,
    runs: views.toSorted((a, b) => Number(a.state === 'queued') - Number(b.state === 'queued')),
  };
}

export function slotsInUse(queue: Pick<Run, 'engine' | 'state'>[]): number {
  return queue.filter(({ engine, state }) => engine && (state === 'starting' || state === 'running')).length;
}

/** A pool counts with the agents that it has now, since Nomad decides how many it takes. */
export function slotsInAll({ added }: Hosts, here: number, queue: Pick<Run, 'engine' | 'state' | 'machine'>[]): number {
  const inPools = queue.filter(({ machine }) => machine !== null && !added.has(machine));
  return [...added.values()].reduce((sum, { slots }) => sum + (slots ?? 0), here + slotsInUse(inPools));
}
