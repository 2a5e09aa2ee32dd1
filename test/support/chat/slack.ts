import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { checkMessage, checkView, liveMarkupIn } from './slack-limits.ts';
import { ACK_MS, expected, nodesOf, Refusal, StandIn } from './stand-in.ts';

const [TEAM, SELF] = ['T0TEAM', 'U0BOT'];
const KINDS = { 'chat.postMessage': 'post', 'chat.update': 'edit', 'files.getUploadURLExternal': 'upload' };

/** Slack's Web API and Socket Mode, as its documentation has them. It was never compared with Slack itself. */
export class Slack extends StandIn {
  ids = { owner: 'U0OWNER', viewer: 'U0VIEWER', stranger: 'U0OTHER', channel: 'C0MAIN', otherChannel: 'C0OTHER' };
  tokens = { MUXCREW_SLACK_BOT_TOKEN: 'xoxb-stand-in-token', MUXCREW_SLACK_APP_TOKEN: 'xapp-stand-in-token' };
  form;
  private opening;
  private onOpen;
  private isRevoked = false;
  private messages = new Map();
  private uploads = new Map();
  private triggers = new Map();
  private acks = new Map();
  private count = 0;

  get apiUrl() {
    return `${this.origin}/api/`;
  }

  /** The bot's messages. A file counts as that of the message which follows it. An edit adds nobody to `notified`. */
  posts() {
    const own = [...this.messages.values()].filter(({ user }) => user === SELF);
    return own.flatMap((message, index) => {
      const nodes = nodesOf(message.blocks);
      const before = own.slice(0, index).findLast((other) => other.thread_ts === message.thread_ts && !other.onlyFor);
      const post = {
        id: message.ts,
        channel: message.channel,
        thread: message.thread_ts,
        onlyFor: message.onlyFor,
        text: nodesOf(message.blocks?.filter(({ type }) => type !== 'actions'))
          .flatMap(({ text, url }) => text ?? url ?? [])
          .join('\n'),
        code: nodes.filter(({ type }) => type === 'rich_text_preformatted').map(({ elements }) => elements[0].text),
        quoted: nodes
          .filter(({ type, border }) => type === 'rich_text_quote' || border)
          .flatMap(({ elements }) => elements.map(({ text, url }) => text ?? url))
          .join(''),
        links: nodes.flatMap(({ url }) => url ?? []),
        called: nodes.flatMap(({ user_id }) => user_id ?? []),
        notified: message.notified,
        buttons: nodes
          .filter(({ type }) => type === 'button')
          .map(({ text, action_id, style }) => ({ label: text.text, action: action_id, style })),
        choices: nodes.flatMap(({ options = [] }) => options.map(({ text, value }) => ({ label: text.text, value }))),
        file: before?.files?.[0].text,
      };
      return message.files ? [] : post;
    });
  }

  say(
    words,
    { user = this.ids.owner, channel = this.ids.channel, thread, mentions = true, isDirect, file, isMarkup } = {},
  ) {
    const text = isMarkup ? words : words.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    if (file) this.downloads.set(`/files/${file.name}`, file.text);
    const files = file && [
      { name: file.name, size: file.text.length, url_private_download: `${this.origin}/files/${file.name}` },
    ];
    const event = {
      user,
      channel: isDirect ? `D${user}` : channel,
      thread_ts: thread,
      ts: this.nextTs(),
      files,
      text: mentions && !isDirect ? `<@${SELF}> ${text}` : text,
    };
    const deliver = () =>
      Promise.all(
        [...(mentions && !isDirect ? ['app_mention'] : []), 'message'].map((type) =>
          this.send('events_api', { type: 'event_callback', team_id: TEAM, event: { type, ...event } }),
        ),
      );
    return { id: event.ts, acked: deliver(), redeliver: deliver };
  }

  /** It works with a post as it was, like a phone that has not seen an edit. */
  click({ id, channel, thread, buttons }, label, { user = this.ids.owner, ticked = [] } = {}) {
    const { action } = buttons.find((button) => button.label === label);
    const state = { values: { block: { tick0: { selected_options: ticked } } } };
    return this.send('interactive', {
      type: 'block_actions',
      ...this.actor(user),
      channel: { id: channel },
      message: { ts: id, thread_ts: thread },
      state,
      actions: [{ type: 'button', action_id: action }],
    });
  }

  choose(post, labels) {
    return this.click(post, 'Send', { ticked: post.choices.filter(({ label }) => labels.includes(label)) });
  }

  submit(value, user = this.ids.owner) {
    const { view } = this.form;
    const [{ block_id, element, optional }] = view.blocks;
    if (!value && !optional) return false;
    return this.send('interactive', {
      type: 'view_submission',
      ...this.actor(user),
      view: { ...view, state: { values: { [block_id]: { [element.action_id]: { value: value || null } } } } },
    });
  }

  slash(text, { user = this.ids.owner, channel = this.ids.channel } = {}) {
    const fields = { user_id: user, user_name: 'owner', team_id: TEAM, channel_id: channel, trigger_id: randomUUID() };
    return this.send('slash_commands', {
      command: '/muxcrew',
      text,
      ...fields,
      response_url: `${this.origin}/respond/${channel}/${user}`,
    });
  }

  remove({ id }) {
    this.messages.delete(id);
  }

  /** As Slack does every few hours: a warning, and the end of that socket once `finish` is called. No new one opens before. */
  beginRefresh() {
    const [old] = this.sockets.clients;
    const tell = (reason) => old.send(JSON.stringify({ type: 'disconnect', reason }));
    const held = {};
    this.opening = new Promise((resolve) => Object.assign(held, { resolve }));
    const asked = new Promise((resolve) => Object.assign(this, { onOpen: resolve }));
    tell('warning');
    const finish = async () => {
      const connected = once(this.sockets, 'connection');
      held.resolve();
      await connected;
      tell('refresh_requested');
      await once(old, 'close');
    };
    return { asked, finish };
  }

  /** Slack's threads never close. */
  archive() {}

  revoke() {
    this.isRevoked = true;
    this.drop();
  }

  protected greet(socket) {
    const pinger = setInterval(() => socket.ping(), 5000);
    socket
      .on('close', () => clearInterval(pinger))
      .on('message', (data) => this.acks.get(JSON.parse(data).envelope_id)?.(true));
    socket.send(JSON.stringify({ type: 'hello', num_connections: this.sockets.clients.size }));
  }

  protected mayDownload = ({ headers }) => headers.authorization === `Bearer ${this.tokens.MUXCREW_SLACK_BOT_TOKEN}`;
  protected forbidden = () => new Refusal('missing_scope');
  protected toError = ({ message }) => [200, { ok: false, error: message }];

  protected async read({ headers }, { pathname }, body) {
    const [, kind, name, user] = pathname.split('/');
    if (kind === 'upload') {
      const text = headers['content-type'].includes('multipart')
        ? await [...(await body.formData()).values()].at(-1).text()
        : await body.text();
      return { kinds: [], perform: () => void Object.assign(this.uploads.get(name), { text }) };
    }
    const args = headers['content-type']?.includes('json')
      ? await body.json()
      : Object.fromEntries(new URLSearchParams(await body.text()));
    for (const key of ['blocks', 'view', 'files', 'metadata'])
      if (typeof args[key] === 'string') args[key] = JSON.parse(args[key]);
    if (kind === 'respond') return { kinds: [], perform: () => this.post({ ...args, channel: name, onlyFor: user }) };
    if (name === 'apps.connections.open') {
      this.onOpen?.();
      await this.opening;
    }
    const perform = () => {
      const wanted =
        this.tokens[name === 'apps.connections.open' ? 'MUXCREW_SLACK_APP_TOKEN' : 'MUXCREW_SLACK_BOT_TOKEN'];
      if (this.isRevoked || (args.token ?? headers.authorization.replace('Bearer ', '')) !== wanted)
        throw expected('invalid_auth');
      return { ok: true, ...this.methods[name](args) };
    };
    return { kinds: [KINDS[name]], perform };
  }

  private methods = {
    'auth.test': () => ({ team_id: TEAM, user_id: SELF, bot_id: 'B0BOT' }),
    'apps.connections.open': () => ({ url: `${this.origin.replace('http', 'ws')}/link` }),
    'chat.postMessage': (args) => this.post(args),
    'chat.postEphemeral': (args) => this.post({ ...args, onlyFor: args.user }),
    'chat.update': (args) => {
      if (this.messages.get(args.ts)?.channel !== args.channel) throw expected('message_not_found');
      this.check(args);
      Object.assign(this.messages.get(args.ts), args);
    },
    'chat.getPermalink': ({ channel, message_ts }) => ({
      permalink: `https://team.slack.example/archives/${channel}/p${message_ts.replace('.', '')}`,
    }),
    'conversations.history': (args) => this.history(args),
    'conversations.replies': (args) => this.history(args),
    'views.open': ({ trigger_id, view }) => {
      if (!(performance.now() - this.triggers.get(trigger_id) < ACK_MS)) throw new Refusal('expired_trigger_id');
      this.triggers.delete(trigger_id);
      checkView(view);
      this.form = { view, label: view.blocks[0].label.text, text: view.blocks[0].element.initial_value };
    },
    'files.getUploadURLExternal': ({ filename, length }) => {
      if (!(length > 0)) throw new Refusal('missing_argument');
      const id = `F${++this.count}`;
      this.uploads.set(id, { name: filename });
      return { file_id: id, upload_url: `${this.origin}/upload/${id}` };
    },
    'files.completeUploadExternal': ({ files, channel_id: channel, thread_ts }) => {
      const ts = this.nextTs();
      this.messages.set(ts, { ts, channel, thread_ts, user: SELF, files: files.map(({ id }) => this.uploads.get(id)) });
      return { files };
    },
  };

  private history({ channel, ts, oldest, include_all_metadata }) {
    const found = [...this.messages.values()].filter(
      (one) => one.channel === channel && one.thread_ts === ts && !one.onlyFor && Number(one.ts) >= Number(oldest),
    );
    return {
      messages: found.map((one) => ({ ...one, metadata: include_all_metadata === 'true' ? one.metadata : undefined })),
    };
  }

  private check(message) {
    checkMessage(message);
    this.pings.push(...liveMarkupIn(message));
  }

  private post(message) {
    if (!/^(C0MAIN|C0OTHER|DU\w+)$/.test(message.channel)) throw expected('channel_not_found');
    this.check(message);
    const ts = this.nextTs();
    this.messages.set(ts, {
      ...message,
      ts,
      user: SELF,
      notified: nodesOf(message.blocks).flatMap(({ user_id }) => user_id ?? []),
    });
    this.onPost();
    return { ts, channel: message.channel };
  }

  private nextTs() {
    return `${Math.floor(Date.now() / 1000)}.${String(++this.count).padStart(6, '0')}`;
  }

  /** Everyone has the owner's name. */
  private actor(id) {
    const trigger_id = randomUUID();
    this.triggers.set(trigger_id, performance.now());
    return { team: { id: TEAM }, user: { id, username: 'owner', name: 'owner' }, trigger_id };
  }

  /** Resolves with whether it was acknowledged in time. */
  private send(type, payload) {
    const envelope_id = randomUUID();
    [...this.sockets.clients].at(-1)?.send(JSON.stringify({ envelope_id, type, payload }));
    return new Promise((resolve) => {
      this.acks.set(envelope_id, resolve);
      setTimeout(resolve, ACK_MS, false).unref();
    });
  }
}
