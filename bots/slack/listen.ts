import type { App, BlockAction } from '@slack/bolt';
import type { Drawing, Listeners, Place } from '../shared/platform.ts';
import { TICK, toMessage, toModal } from './draw-card.ts';

const DOWNLOAD_MS = 30_000;

interface SlackMessage {
  channel: string;
  ts: string;
  user?: string;
  text?: string;
  thread_ts?: string;
  subtype?: string;
  bot_id?: string;
  files?: { name?: string | null; size?: number; url_private_download?: string }[];
}

/** Turns what Slack sends into what every bot understands. */
export function listen(
  app: App,
  listeners: Listeners,
  { token, apiUrl }: { token: string; apiUrl: string | undefined },
): void {
  const privateReplyTo =
    (user: string, { channel, thread }: Place) =>
    (drawing: Drawing) =>
      app.client.chat.postEphemeral({ channel, user, thread_ts: thread, ...toMessage(drawing) });

  /** A file that is only linked to Slack can name any address, and the token must not go there. */
  async function download(address = ''): Promise<Response> {
    const { origin, hostname, protocol } = new URL(address);
    const isSlack = apiUrl
      ? origin === new URL(apiUrl).origin
      : protocol === 'https:' && hostname.endsWith('.slack.com');
    if (!isSlack) throw new Error('That file is kept outside Slack. Upload the file itself.');
    return fetch(address, { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(DOWNLOAD_MS) });
  }

  // A mention in a channel comes as both of these events, with one `ts`.
  async function onMessage(
    { channel, ts, user, text = '', thread_ts: thread, subtype, bot_id: bot, files = [] }: SlackMessage,
    self = '',
  ): Promise<void> {
    if (!user || bot || (subtype && !['file_share', 'thread_broadcast'].includes(subtype))) return;
    const isDirect = channel.startsWith('D');
    const place = { channel, thread };
    await listeners.message({
      id: ts,
      user: { id: user, name: user },
      place,
      text: toText(text.replaceAll(`<@${self}>`, '')),
      mentionsBot: text.includes(`<@${self}>`),
      isDirect,
      files: files.map(({ name, size = 0, url_private_download: address }) => ({
        name: name ?? 'file',
        size,
        download: () => download(address),
      })),
      replyPrivately: privateReplyTo(user, place),
    });
  }
  app.event('app_mention', ({ event, context }) => onMessage(event as SlackMessage, context.botUserId));
  app.event('message', ({ event, context }) => onMessage(event as SlackMessage, context.botUserId));

  app.action<BlockAction>(/./, async ({ ack, action, body, client }) => {
    await ack();
    if (action.action_id.startsWith(TICK)) return;
    const place = { channel: body.channel?.id ?? '', thread: body.message?.thread_ts };
    const ticked = Object.values(body.state?.values ?? {}).flatMap((block) =>
      Object.values(block).flatMap(({ selected_options: options }) => options ?? []),
    );
    await listeners.click({
      user: { id: body.user.id, name: body.user.username ?? body.user.id },
      action: action.action_id,
      values: ticked.map(({ value }) => value),
      acknowledge: async () => {},
      open: (form) => client.views.open({ trigger_id: body.trigger_id, view: toModal(form, JSON.stringify(place)) }),
      replyPrivately: privateReplyTo(body.user.id, place),
    });
  });

  app.view(/./, async ({ ack, body, view }) => {
    await ack();
    await listeners.click({
      user: { id: body.user.id, name: body.user.name ?? body.user.id },
      action: view.callback_id,
      values: [],
      text: view.state.values.text?.text?.value ?? '',
      acknowledge: async () => {},
      open: async () => {},
      replyPrivately: privateReplyTo(body.user.id, JSON.parse(view.private_metadata)),
    });
  });

  app.command(/./, async ({ ack, command, respond }) => {
    await ack();
    await listeners.command({
      id: command.trigger_id,
      user: { id: command.user_id, name: command.user_name ?? command.user_id },
      channel: command.channel_id,
      text: toText(command.text),
      replyPrivately: (drawing) => respond({ ...toMessage(drawing), response_type: 'ephemeral' }),
    });
  });
}

/** A message as it was typed, without what Slack has wrapped around links and marks. */
function toText(text: string): string {
  return text
    .replace(/<(?:mailto:|(?=https?:))([^<>|]*)(?:\|([^<>]*))?>/g, (_, address: string, label?: string) => {
      // Slack adds http:// to a name that looks like a host, such as main.py.
      if (label && [label, `http://${label}`].includes(address)) return label;
      // A pasted address gets a label that is that address, shortened.
      const [start = ''] = label?.split('…') ?? [];
      return address.replace(/^https?:\/\/(www\.)?/, '').startsWith(start.replace(/^https?:\/\//, ''))
        ? address
        : `${label} (${address})`;
    })
    .replace(/&(lt|gt|amp);/g, (_, name) => (name === 'lt' ? '<' : name === 'gt' ? '>' : '&'))
    .trim();
}
