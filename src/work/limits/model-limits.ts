// A rate limit on one model holds only the runs that would use it, and those are offered another.

import { and, eq, gt, inArray, isNotNull } from 'drizzle-orm';
import type { AgentContext, Gate } from '../../core/agent-context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Answer, card } from '../../core/decisions/card.ts';
import type { Hold } from '../../core/runs/hold.ts';
import { runs } from '../../core/runs/tables.ts';
import { choiceOf, engineOfLogin, loginOf, modelLimitsIn, remember, stateOf } from '../../core/spend/engine-state.ts';
import { engineStates, ledger, type ModelLimit } from '../../core/spend/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { clockTime, DAY_MS, dayOf } from '../../lib/time/periods.ts';
import type { Db } from '../../system/db/store.ts';
import { enginesOf } from '../conversations/engine-choice.ts';
import { getAgentJob } from '../jobs/find.ts';
import { applyEdit } from '../tasks/edit.ts';

/** A shorter wait is over before most people would have answered. */
const WORTH_ASKING_MS = 5 * 60_000;
const MOST_OFFERED = 4;
const WAIT = 'wait';

/** With its date, since a reason is stored and may be read on another day. */
export const limitedUntil = (until: Date) => `until ${clockTime(until, until)} on ${dayOf(until)}`;

export function modelHold(engine: string, { model, until: time }: ModelLimit): Hold {
  const until = new Date(time);
  return { until, reason: `${engine} is rate-limited for ${model} ${limitedUntil(until)}` };
}

const covers = ({ model }: ModelLimit, name: string) => name === model || name.split(/[^a-z]/).includes(model);

const stops = (limit: ModelLimit, name: string) => covers(limit, name) || limit.choices.includes(name);

export const modelLimitGate: Gate = async (context, db, queued) => {
  const holds = new Map<string, Hold>();
  for (const state of await db.select().from(engineStates).where(isNotNull(engineStates.modelLimits))) {
    const { engine, defaultModel } = state;
    const limits = modelLimitsIn(state);
    const ids = queued.filter((run) => loginOf(run) === engine).map(({ id }) => id);
    if (limits.length === 0 || ids.length === 0) continue;
    const tiers = (await context.config.current()).tiers?.[engineOfLogin(engine)];
    const others = await modelsToOffer(
      context,
      db,
      engineOfLogin(engine),
      [defaultModel, ...Object.values(tiers ?? {})],
      limits,
    );
    for (const run of await db.select().from(runs).where(inArray(runs.id, ids))) {
      const name = run.model ?? (run.tier ? tiers?.[run.tier] : defaultModel);
      const limit = limits.find((one) => one.choices.includes(choiceOf(run)) || covers(one, name ?? ''));
      if (!limit) continue;
      const isLong = Date.parse(limit.until) - Date.now() > WORTH_ASKING_MS;
      const ask = isLong && !limit.isAwaited ? askForAnother(engine, limit, others) : undefined;
      const { until, reason } = modelHold(engine, limit);
      holds.set(run.id, { until, reason: limit.isAwaited ? `${reason}, and you chose to wait` : reason, ask });
    }
  }
  return ({ id }) => holds.get(id);
};

/** The CLI cannot be asked from here, so these are the models that are known to have worked. */
async function modelsToOffer(
  context: AgentContext,
  db: Db,
  engine: string,
  usual: (string | null)[],
  limits: ModelLimit[],
): Promise<string[]> {
  const isRecent = and(eq(ledger.engine, engine), gt(ledger.at, new Date(Date.now() - 31 * DAY_MS)));
  const used = await db.selectDistinct({ model: ledger.model }).from(ledger).where(isRecent).orderBy(ledger.model);
  const aliases = (await enginesOf(context)).find(({ id }) => id === engine)?.modelAliases;
  const names = new Set((aliases ?? [...usual, ...used.map(({ model }) => model)]).flatMap((name) => name ?? []));
  const isFree = (name: string) => !limits.some((one) => stops(one, name));
  return [...names].filter(isFree).slice(0, MOST_OFFERED);
}

function askForAnother(engine: string, { model, until }: ModelLimit, others: string[]): Hold['ask'] {
  return {
    subject: `${engine} ${model}`,
    card: card({
      kind: 'model',
      title: `Use another model in the place of ${model}?`,
      body: `${model} is at its limit ${limitedUntil(new Date(until))}. The other models of ${engine} are not.\nThe jobs that wait for it can go on with one of these, in the same conversation. For another, give only its name as your own words.`,
      freeText: true,
      options: [
        ...others.map((name, index) => ({ id: name, label: `Use ${name}`, ...(index === 0 && APPROVES) })),
        { id: WAIT, label: 'Wait', description: 'They go on at the reset', key: 'n', role: 'deny' },
      ],
    }),
  };
}

const APPROVES = { key: 'y', role: 'approve' } as const;

function modelIn({ options: [chosen], note = '' }: Answer): string {
  const model = chosen ?? (note.trim() || WAIT);
  if (/^\w\S{0,199}$/.test(model)) return model;
  throw new Refusal('invalid', 'Give only the name of a model. See them: muxcrew models');
}

async function heldRun(db: Db, runId: string | null) {
  const [run] = await db
    .select()
    .from(runs)
    .where(eq(runs.id, runId ?? ''));
  return { engine: run ? loginOf(run) : null, hold: run?.hold ?? null };
}

export const modelDecision: DecisionKind = {
  async verify({ store }, { runId }, answer) {
    const model = modelIn(answer);
    const { engine } = await heldRun(store.db, runId);
    const state = engine ? await stateOf(store.db, engine) : undefined;
    if (state && modelLimitsIn(state).some((limit) => stops(limit, model)))
      throw new Refusal('invalid', `${model} is at its limit. Choose another, or wait. See them: muxcrew models`);
  },

  async apply(tx, { runId }, answer) {
    const model = modelIn(answer);
    const { engine, hold } = await heldRun(tx.db, runId);
    if (!engine || !hold) return;
    if (model === WAIT) {
      const limits = (await stateOf(tx.db, engine))?.modelLimits ?? [];
      const awaited = (one: ModelLimit) => (modelHold(engine, one).reason === hold ? { ...one, isAwaited: true } : one);
      await remember(tx, engine, { modelLimits: limits.map(awaited) });
    } else {
      const isHeld = and(eq(runs.state, 'queued'), eq(runs.hold, hold));
      const held = await tx.db.update(runs).set({ model, tier: null, tierRule: null }).where(isHeld).returning();
      for (const { jobId } of held) await applyEdit(tx, await getAgentJob(tx.db, jobId), { model, tier: null });
    }
    tx.emit({ jobId: null }, { type: 'queue.changed' });
  },
};
