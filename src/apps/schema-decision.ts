import { eq } from 'drizzle-orm';
import type { DecisionKind } from '../core/decisions/answer.ts';
import { card, roleOf } from '../core/decisions/card.ts';
import { findOpen, openDecision, voidDecisions } from '../core/decisions/lifecycle.ts';
import { type Decision, decisions } from '../core/decisions/tables.ts';
import { Refusal } from '../lib/refusal.ts';
import type { Db, Tx } from '../system/db/store.ts';
import { requireApp, updateApp } from './find.ts';
import type { Manifest } from './manifest.ts';
import { explain } from './rows/explain.ts';
import { planChange, planRemoval, runStatements, type Statement } from './schema-change.ts';
import { stopServing } from './serve.ts';
import { type App, apps } from './tables.ts';

const KIND = 'schema';

/** With no `next`, the app is uninstalled. */
interface Change {
  appId: string;
  next?: { commit: string; manifest: Manifest };
  plan: Statement[];
}

const changeOf = ({ subject }: Decision): Change => JSON.parse(subject);
const planFor = async (db: Db, { appId, next }: Omit<Change, 'plan'>) =>
  next
    ? planChange(db, appId, next.manifest.models, (await requireApp(db, appId)).manifest.models)
    : planRemoval(db, appId);

export async function pendingFor(db: Db, appId: string): Promise<Decision | undefined> {
  return (await findOpen(db, eq(decisions.kind, KIND))).find((one) => changeOf(one).appId === appId);
}

/** The only way in which an app's tables change. Additions apply at once; anything else makes the whole change wait. */
export async function requestChange(tx: Tx, app: App, next?: Change['next']): Promise<void> {
  const earlier = await pendingFor(tx.db, app.id);
  const why = 'the app or its rows have changed, and a new decision says how if one is needed';
  if (earlier) await voidDecisions(tx, eq(decisions.id, earlier.id), why);
  const change = { appId: app.id, next, plan: await planFor(tx.db, { appId: app.id, next }) };
  if (change.plan.every(({ cost }) => !cost)) return applySchemaChange(tx, app, change);
  const notes = change.plan.flatMap(({ cost, obstacle }) =>
    cost
      ? `-- ${cost}${obstacle ? `. This cannot run until the rows are mended: ${obstacle}` : ''}`.replace(/\s+/g, ' ')
      : [],
  );
  const asked = card({
    kind: KIND,
    title: next
      ? `Change the tables of ${app.manifest.name}?`
      : `Uninstall ${app.manifest.name}, and drop its rows for good?`,
    body: [...notes, '', ...change.plan.map(({ sql }) => `${sql};`)].join('\n'),
    options: [
      { id: 'run', label: 'Run exactly this', key: 'y', role: 'approve' },
      { id: 'keep', label: next ? 'Keep the app as it is' : 'Keep the app', key: 'n', role: 'deny' },
    ],
  });
  await openDecision(tx, { jobId: null, subject: JSON.stringify(change), card: asked });
  tx.emit({ jobId: null }, { type: 'app.changed', appId: app.id });
}

async function applySchemaChange(tx: Tx, app: App, { next, plan }: Change): Promise<void> {
  const obstacle = plan.find((one) => one.obstacle)?.obstacle;
  if (obstacle)
    throw new Refusal('conflict', `It cannot run, and nothing was changed: ${obstacle}. Mend the rows, or deny it.`);
  await runStatements(tx.db, plan).catch((error) => Promise.reject(explain(error)));
  // Its code has changed, and runs again only when the person starts it.
  await stopServing(tx, app, 'since the app has changed');
  await updateApp(tx, app, {
    ...next,
    fault: null,
    grants: app.grants.filter((scope) => next?.manifest.scopes.includes(scope)),
  });
  if (!next) await tx.db.delete(apps).where(eq(apps.id, app.id));
}

const isCurrent = async (db: Db, change: Change) =>
  JSON.stringify(await planFor(db, change)) === JSON.stringify(change.plan);

export const schemaDecision: DecisionKind = {
  async verify({ store }, decision, answer) {
    if (roleOf(decision.card, answer) !== 'approve') return;
    const change = changeOf(decision);
    await store.transact(async (tx) => {
      const isOpen = (await pendingFor(tx.db, change.appId))?.id === decision.id;
      if (isOpen && !(await isCurrent(tx.db, change)))
        await requestChange(tx, await requireApp(tx.db, change.appId), change.next);
    });
  },

  async apply(tx, decision, answer) {
    const change = changeOf(decision);
    const app = await requireApp(tx.db, change.appId);
    // After a declined uninstall, a change that was waiting before it is asked about again.
    if (roleOf(decision.card, answer) !== 'approve')
      return updateApp(tx, app, change.next ? { declinedCommit: change.next.commit } : { seenCommit: app.commit });
    if (!(await isCurrent(tx.db, change)))
      throw new Refusal('conflict', 'Its rows have just changed. Answer again to see how.');
    await applySchemaChange(tx, app, change);
  },
};
