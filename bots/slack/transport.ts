import type { webApi } from '@slack/bolt';
import { messageOf } from '../../src/lib/refusal.ts';
import { type Drawing, type Place, type Platform, Rejection } from '../shared/platform.ts';
import { toMessage } from './draw-card.ts';

const FIXES: Record<string, string> = {
  not_in_channel: 'the bot is not in the channel. Type there: /invite @muxcrew',
  channel_not_found: 'Slack knows no such channel, or the bot is not in it. Check its id',
  is_archived: 'the channel is archived',
  missing_scope: "the app lacks a permission. Compare it with muxcrew's manifest, and install it again",
};
export const BAD_TOKEN =
  /^(invalid_auth|not_authed|token_revoked|token_expired|account_inactive|not_allowed_token_type)$/;
const TRANSIENT = /^(internal_error|fatal_error|service_unavailable|request_timeout|ratelimited)$/;
/** Our clock and Slack's may differ. */
const SKEW_SECONDS = 300;

export function codeOf(error: unknown): string | undefined {
  return (error as { data?: { error?: string } }).data?.error;
}

export function createTransport(
  client: webApi.WebClient,
  onBadToken: () => void,
): Pick<Platform, 'post' | 'edit' | 'openThread' | 'linkTo'> {
  async function attempt<Result>(call: Promise<Result>, reason: 'refused' | 'file' = 'refused'): Promise<Result> {
    try {
      return await call;
    } catch (error) {
      const { retryAfter } = error as { retryAfter?: number };
      const code = codeOf(error);
      if (retryAfter !== undefined) throw new Rejection('busy', 'rate-limited', retryAfter * 1000);
      if (code && BAD_TOKEN.test(code)) onBadToken();
      if (reason === 'file' && /\b4\d\d\b/.test(`${(error as { statusCode?: number }).statusCode} ${messageOf(error)}`))
        throw new Rejection('file', messageOf(error));
      if (!code || TRANSIENT.test(code) || BAD_TOKEN.test(code)) throw error;
      const isAboutChannel = code.includes('channel') || code === 'is_archived';
      throw new Rejection(
        /^(message|thread)_not_found$/.test(code) ? 'gone' : isAboutChannel ? 'refused' : reason,
        FIXES[code] ?? `Slack says ${code}`,
      );
    }
  }

  async function since({ channel, thread }: Place, moment: number) {
    const question = {
      channel,
      oldest: String(Math.floor(moment / 1000) - SKEW_SECONDS),
      include_all_metadata: true,
      limit: 999,
    };
    const { messages = [] } = await attempt(
      thread ? client.conversations.replies({ ...question, ts: thread }) : client.conversations.history(question),
    );
    return messages as { ts: string; files?: { name?: string }[]; metadata?: { event_payload?: { key?: string } } }[];
  }

  const withKey = (drawing: Drawing) => ({
    ...toMessage(drawing),
    metadata: { event_type: 'muxcrew', event_payload: { key: drawing.key } },
  });

  return {
    async post(place, drawing, mayExistSince) {
      const { channel, thread } = place;
      const { file, key } = drawing;
      const earlier = mayExistSince === undefined ? [] : await since(place, mayExistSince);
      const duplicate = earlier.find(({ metadata }) => metadata?.event_payload?.key === key);
      if (duplicate) return duplicate.ts;
      if (file && !earlier.some(({ files }) => files?.some(({ name }) => name === file.name))) {
        const upload = { channel_id: channel, filename: file.name, file: Buffer.from(file.text) };
        await attempt(client.filesUploadV2(thread ? { ...upload, thread_ts: thread } : upload), 'file');
      }
      const { ts = '' } = await attempt(
        client.chat.postMessage({
          channel,
          thread_ts: thread,
          ...withKey(drawing),
          unfurl_links: false,
          unfurl_media: false,
        }),
      );
      return ts;
    },
    async edit({ channel }, ts, drawing) {
      await attempt(client.chat.update({ channel, ts, ...withKey(drawing) }));
    },
    openThread: async ({ channel }, thread) => ({ channel, thread }),
    linkTo: async ({ channel }, ts) => (await attempt(client.chat.getPermalink({ channel, message_ts: ts }))).permalink,
  };
}
