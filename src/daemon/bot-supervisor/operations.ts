import { and, eq, lt, sql } from 'drizzle-orm';
import { z } from 'zod';
import { actions } from '../../automation/tools/tables.ts';
import { jsonUpTo } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { findDecision } from '../../core/decisions/answer.ts';
import { card } from '../../core/decisions/card.ts';
import { openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { isOldNews } from '../notices/old-news.ts';
import { PLATFORMS, type PlatformName, TOKENS } from './platforms.ts';
import { gapsInSetup } from './status.ts';
import type { BotContext } from './supervisor.ts';
import { botRecords } from './tables.ts';
import { storeTokens, tokensOf } from './tokens.ts';

const CLAIM_MS = 7 * 86_400_000;

const token = z
  .string()
  .trim()
  .regex(/^[!-~]{1,500}$/, 'A token is one word of plain characters. Copy it again.');
const onePlatform = z.strictObject({ platform: z.enum(PLATFORMS) });
const oneRecord = onePlatform.extend({ key: z.string().max(300) });
const statusView = z.object({
  platform: z.enum(PLATFORMS),
  state: z.enum(['off', 'connecting', 'connected', 'down']),
  pid: z.int().nullable(),
  faults: z.array(z.string()).describe('What is wrong, each with its fix'),
  warning: z.string().nullable(),
  invite: z.string().nullable(),
  isPairing: z.boolean(),
});

async function statusOf(context: BotContext, platform: PlatformName): Promise<z.infer<typeof statusView>> {
  const { bots, home, config } = context;
  const bot = bots.running.get(platform);
  const { isConnected, fault, backlog, warning = null, invite = null } = bot?.report ?? {};
  const gaps = gapsInSetup(platform, tokensOf(home, bots.fromEnv, platform), (await config.read()).bots?.[platform]);
  return {
    platform,
    state: bot ? (isConnected ? 'connected' : fault ? 'down' : 'connecting') : 'off',
    pid: bot?.pid ?? null,
    faults: [fault ?? [], backlog ?? [], gaps].flat(),
    warning,
    invite,
    isPairing: context.pairing.isOpen(platform),
  };
}

export const botOperations = {
  'bots.status': defineOperation({
    summary: 'Tell how each chat bot stands',
    input: z.strictObject({}),
    output: z.array(statusView),
    async handle(context: BotContext) {
      // The config may have been edited by hand.
      await context.bots.sync(context);
      return Promise.all(PLATFORMS.map((platform) => statusOf(context, platform)));
    },
  }),

  'bots.tokens': defineOperation({
    summary: "Store a bot's tokens and start it; with none, remove them",
    input: onePlatform.extend({ tokens: z.array(token).max(2) }),
    output: statusView,
    async handle(context: BotContext, { platform, tokens }) {
      const set = TOKENS[platform].find((name) => name in context.bots.fromEnv);
      if (set)
        throw new Refusal(
          'conflict',
          `The daemon was started with ${set}, which outranks a stored token. Unset it, then run: muxcrew down`,
        );
      storeTokens(context.home, platform, tokens);
      if (tokens.length === 0)
        await context.store.transact(({ db }) => db.delete(botRecords).where(eq(botRecords.platform, platform)));
      if (tokens.length === 0) await context.config.write(['bots', platform], undefined);
      await context.bots.sync(context, platform);
      return statusOf(context, platform);
    },
  }),

  'bots.offer': defineOperation({
    summary: 'Make a code that turns whoever sends it to the bot into an approver, once',
    input: onePlatform,
    output: z.object({ code: z.string() }),
    handle: async ({ pairing }: BotContext, { platform }) => ({ code: pairing.offer(platform) }),
  }),

  'bots.pair': defineOperation({
    summary: 'Redeem such a code. Its channel becomes the default, if there is none yet',
    input: onePlatform.extend({ code: z.string().max(100), user: z.string().max(40), channel: z.string().max(40) }),
    output: z.boolean(),
    async handle({ pairing, config, store }: BotContext, { platform, code, user, channel }) {
      const settings = (await config.read()).bots?.[platform];
      if (!pairing.redeem(platform, code)) return false;
      await config.write(['bots', platform], {
        channel,
        ...settings,
        approvers: [...new Set([...(settings?.approvers ?? []), user])],
      });
      await store.transact(async (tx) => {
        tx.emit({ jobId: null }, { type: 'config.changed', key: `bots.${platform}` });
        await voidDecisions(tx, eq(decisions.kind, 'test'), 'there is a newer one');
        const options = [{ id: 'works', label: 'It works', key: 'y', role: 'approve' as const }];
        const text = 'Requests, plans and merges will look like this.';
        const question = card({
          kind: 'test',
          title: 'A test card',
          sections: [{ kind: 'note', text }],
          options,
        });
        await openDecision(tx, { jobId: null, subject: platform, card: question });
      });
      return true;
    },
  }),

  'bots.recall': defineOperation({
    summary: "Read one of a bot's records",
    input: oneRecord,
    output: z.unknown(),
    async handle({ store }, { platform, key }) {
      const [record] = await store.db
        .select()
        .from(botRecords)
        .where(and(eq(botRecords.platform, platform), eq(botRecords.key, key)));
      return record?.value ?? null;
    },
  }),

  'bots.filer': defineOperation({
    summary: 'Tell which chat or routine filed a job, if one did',
    input: z.strictObject({ id: inputs.id }),
    output: z.string().nullable(),
    async handle({ store }, { id }) {
      const [action] = await store.db
        .select()
        .from(actions)
        .where(and(eq(actions.jobId, id), eq(actions.tool, 'create_job')));
      return action?.threadId ?? null;
    },
  }),

  'bots.stale': defineOperation({
    summary: 'Tell whether a decision is about something that people were told of long before it opened',
    input: z.strictObject({ id: inputs.id }),
    output: z.boolean(),
    handle: async ({ store: { db } }, { id }) => isOldNews(db, await findDecision(db, id)),
  }),

  // These two write no event and rest on no other row, so they need not wait their turn behind agents' streams.
  'bots.keep': defineOperation({
    summary: "Write one of a bot's records",
    input: oneRecord.extend({ value: jsonUpTo(30_000_000) }),
    output: z.null(),
    async handle({ store }, record) {
      await store.db
        .insert(botRecords)
        .values({ ...record, value: record.value ?? {} })
        .onConflictDoUpdate({ target: [botRecords.platform, botRecords.key], set: { value: sql`excluded.value` } });
      return null;
    },
  }),

  'bots.claim': defineOperation({
    summary: 'Take an event of the platform; false if it was taken before',
    input: oneRecord,
    output: z.boolean(),
    async handle({ store: { db } }, record) {
      await db.delete(botRecords).where(lt(botRecords.expiresAt, new Date()));
      const taken = await db
        .insert(botRecords)
        .values({ ...record, value: true, expiresAt: new Date(Date.now() + CLAIM_MS) })
        .onConflictDoNothing()
        .returning({ key: botRecords.key });
      return taken.length > 0;
    },
  }),
};
