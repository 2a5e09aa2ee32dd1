import { and, eq, like } from 'drizzle-orm';
import { digestOf } from '../../lib/digest.ts';
import { newId } from '../../lib/ids.ts';
import type { Context } from '../context.ts';
import { card, roleOf } from '../decisions/card.ts';
import { openDecision, voidDecisions } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import type { PluginFiles } from './files.ts';

const KIND = 'confirm';
const OPTIONS = [
  { id: 'yes', label: 'Yes', key: 'y', role: 'approve' as const },
  { id: 'no', label: 'No', key: 'n', role: 'deny' as const },
];

/** A question that is withdrawn counts as a no. */
export async function askToConfirm(
  { store }: Context,
  { name, path }: PluginFiles,
  question: string,
  details: string,
): Promise<boolean> {
  const subject = `${digestOf(path)} ${newId()}`;
  const asked = card({
    kind: KIND,
    title: `The plugin ${name} asks: ${question.slice(0, 1000)}`,
    body: details.slice(0, 100_000),
    options: OPTIONS,
  });
  const closed = new Promise<boolean>((resolve) => {
    const unlisten = store.listen(async (events) => {
      if (!events.some(({ type }) => type === 'decision.answered' || type === 'decision.voided')) return;
      const [now] = await store.db
        .select()
        .from(decisions)
        .where(and(eq(decisions.kind, KIND), eq(decisions.subject, subject)))
        .catch(() => []);
      if (!now || now.state === 'open') return;
      unlisten();
      resolve(now.answer !== null && roleOf(asked, now.answer) === 'approve');
    });
  });
  await store.transact((tx) => openDecision(tx, { jobId: null, subject, card: asked }));
  return closed;
}

/** Voids the open questions of the plugin at `path`, or of all plugins. */
export function withdrawQuestions({ store }: Context, path?: string): Promise<void> {
  const own = path === undefined ? undefined : like(decisions.subject, `"${digestOf(path)} %`);
  return store.transact((tx) => voidDecisions(tx, and(eq(decisions.kind, KIND), own), 'its plugin has stopped'));
}
