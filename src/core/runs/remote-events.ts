// The events that a runner on another machine may have written. No other line of its journal is stored, so a worker
// cannot speak for the daemon, or open a card that decides anything but its own run's request.

import { and, eq, notInArray } from 'drizzle-orm';
import { z } from 'zod';
import { warningEvent } from '../../engines/events.ts';
import type { Db } from '../../system/db/store.ts';
import { isOpen } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import type { JournalEvent } from './protocol.ts';
import type { Run } from './tables.ts';

const REQUEST_KINDS = ['permission', 'question'] as const;

const MOST_OPEN = 200;

const text = z.string();
const name = z.string().max(1000);
const [maybeText, maybeName, flag] = [text.optional(), name.optional(), z.boolean().optional()];
const number = z.number();
// What a CLI has left out or got wrong must not cost the rest of an event.
const tokens = number.catch(0);
const shown = text.catch('');

const card = z.object({
  kind: z.enum(REQUEST_KINDS),
  title: text,
  body: text,
  options: z
    .array(
      z.object({
        id: name,
        label: text,
        description: maybeText.catch(undefined),
        key: z.string().max(1).optional(),
        role: z.enum(['approve', 'deny']).optional(),
        isHarmless: flag,
        question: maybeText,
        editable: maybeText,
        notePrompt: maybeText,
      }),
    )
    .max(200),
  multiple: z.boolean().catch(false),
  freeText: z.boolean(),
  editable: text.nullable(),
});

const rule = z.discriminatedUnion('type', [
  z.object({ type: z.literal('command'), command: text }),
  z.object({ type: z.literal('pattern'), pattern: text }),
  z.object({ type: z.literal('tool'), tool: name }),
  z.object({ type: z.literal('host'), host: name }),
  z.object({ type: z.literal('edits') }),
]);

const CAUSES = ['auth', 'credit', 'rate_limit', 'budget', 'session_missing', 'runaway', 'error'] as const;
const failure = { outcome: z.literal('failed'), message: text, resetsAt: maybeName, model: maybeName };
const success = z.object({ outcome: z.literal('succeeded'), text: shown, unfinished: maybeText });
const exit = z.discriminatedUnion('outcome', [
  success,
  z.object({ ...failure, cause: z.enum([...CAUSES, 'setup', 'launch', 'exit', 'timeout', 'cap']), output: maybeText }),
  z.object({ outcome: z.literal('interrupted'), message: text }),
  z.object({ outcome: z.literal('stopped') }),
]);

const usage = z.object({
  model: name.catch('unknown'),
  ...{ inputTokens: tokens, outputTokens: tokens, cacheReadTokens: tokens, cacheWriteTokens: tokens },
  usd: number.nullable().catch(null),
  isEstimate: flag,
});

const FIELDS: Record<JournalEvent['type'], z.ZodRawShape> = {
  session: { sessionId: z.string().regex(/^\w[^\0\n]{0,999}$/), model: name.nullable().catch(null) },
  message: { role: z.enum(['user', 'assistant']), text, parentId: maybeName },
  thinking: { text },
  'tool.called': {
    id: name,
    name,
    summary: shown,
    input: z.unknown().optional(),
    diff: maybeText,
    parentId: maybeName,
  },
  'tool.finished': { id: name, status: z.enum(['ok', 'error', 'denied']), output: shown, parentId: maybeName },
  usage: { isFinal: z.boolean(), models: z.array(usage).max(100), sessionUsd: number.optional(), missesTokens: flag },
  context: { used: number, size: number },
  allowance: {
    windows: z.array(z.object({ window: name, usedPercent: number.nullable(), resetsAt: name.nullable() })).max(20),
  },
  compacted: {},
  'turn.ended': {
    result: z.discriminatedUnion('outcome', [
      success.extend({ structured: z.unknown().optional() }),
      z.object({ outcome: z.literal('interrupted') }),
      z.object({ ...failure, cause: z.enum(CAUSES) }),
    ]),
  },
  notice: { level: z.enum(['info', 'warning']), text },
  'runner.started': { version: number, pid: number },
  'shell.started': { name, command: text },
  'shell.output': { text },
  'shell.ended': { name, passed: z.boolean(), summary: text },
  'agent.started': { engine: name, pid: number },
  'request.opened': { requestId: name, card },
  'request.answered': {
    requestId: name,
    answer: z.object({ options: z.array(name).max(200), note: maybeText, edited: maybeText }),
    summary: text,
    commandId: maybeName,
    grant: z.object({ scope: z.enum(['job', 'project']), rule }).optional(),
  },
  'request.withdrawn': { requestId: name, reason: text },
  'runner.waiting': { reason: text.nullable() },
  'runner.stalled': { silentMs: number.nullable() },
  'runner.budget': { usd: number.nullable() },
  'plugin.failed': { entry: text, fault: text },
  checkpoint: { number: z.int().min(1).max(1_000_000), isOwn: flag },
  'command.applied': { commandId: name },
  'runner.ended': { exit, unsaid: z.array(text).max(1000) },
};

const SCHEMAS = new Map(
  Object.entries(FIELDS).map(([type, fields]) => [type, z.object({ type: text, ...fields, at: z.iso.datetime() })]),
);

/** The event with only the fields that its type has. Undefined if it is none that this run may have written. */
export async function acceptRemoteEvent(
  db: Db,
  run: Run,
  found: Record<string, unknown>,
): Promise<JournalEvent | undefined> {
  const event = SCHEMAS.get(String(found.type))?.safeParse(found).data as JournalEvent | undefined;
  // Here that would switch the plugin off for every job.
  if (event?.type === 'plugin.failed')
    return Object.assign(warningEvent(`A plugin has failed: ${event.fault}`), { at: found.at });
  if (!event || !('requestId' in event)) return event;
  const isOwn = and(eq(decisions.jobId, run.jobId), eq(decisions.runId, run.id));
  if (event.type === 'request.opened' && (await db.$count(decisions, and(isOwn, isOpen))) >= MOST_OPEN)
    return undefined;
  const isOfDaemon = and(isOwn, eq(decisions.subject, event.requestId), notInArray(decisions.kind, [...REQUEST_KINDS]));
  return (await db.$count(decisions, isOfDaemon)) > 0 ? undefined : event;
}
