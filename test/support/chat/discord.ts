import { randomUUID } from 'node:crypto';
import { DiscordGateway, GUILD, SELF, userOf } from './discord-gateway.ts';
import { checkCommand, checkMessage, checkModal, codeIn, liveMarkupIn } from './discord-limits.ts';
import { ACK_MS, expected, nodesOf, Refusal, StandIn } from './stand-in.ts';

const [TEXT, DIRECT, THREAD] = [0, 1, 11];
const EPHEMERAL = 64;
const STYLES = { 1: 'primary', 4: 'danger' };

/** Discord's REST API and gateway, as its documentation has them. It was never compared with Discord itself. */
export class Discord extends StandIn {
  ids = {
    owner: '100000000000000011',
    viewer: '100000000000000012',
    stranger: '100000000000000013',
    channel: '100000000000000021',
    otherChannel: '100000000000000022',
  };
  tokens = { MUXCREW_DISCORD_TOKEN: 'discord-stand-in-token' };
  form;
  private channels = new Map(
    [this.ids.channel, this.ids.otherChannel].map((id) => [id, { id, type: TEXT, guild_id: GUILD, name: id }]),
  );
  gateway = new DiscordGateway(this.tokens.MUXCREW_DISCORD_TOKEN, this.channels, () =>
    this.origin.replace('http', 'ws'),
  );
  private messages = new Map();
  private interactions = new Map();
  private commands = [];
  private count = 0n;

  get apiUrl() {
    return `${this.origin}/api`;
  }

  posts() {
    const own = [...this.messages.values()].filter(({ author, content }) => author.id === SELF && content);
    return own.map(({ id, channel_id, content, components, files, allowed_mentions, onlyFor, notified = [] }) => {
      const { type, parent_id, recipients } = this.channels.get(channel_id);
      const nodes = nodesOf(components);
      return {
        id,
        channel: parent_id ?? channel_id,
        thread: type === THREAD ? channel_id : undefined,
        onlyFor: onlyFor ?? recipients?.[0].id,
        text: content.replace(/\\(.)/g, '$1').replaceAll('\u200b', ''),
        code: codeIn(content).map((code) => code.slice(1, -1).replaceAll('\u200b', '')),
        quoted: (content.match(/(?<=^> ).*/gm) ?? []).join('\n').replace(/\\(.)/g, '$1'),
        notified,
        called: allowed_mentions?.users ?? [],
        buttons: nodes
          .filter((node) => node.type === 2)
          .map(({ label, custom_id, style }) => ({ label, action: custom_id, style: STYLES[style] })),
        choices: nodes.flatMap(({ options = [], custom_id }) =>
          options.map((option) => ({ ...option, action: custom_id })),
        ),
        file: files?.[0]?.text,
      };
    });
  }

  say(
    words,
    { user = this.ids.owner, channel = this.ids.channel, thread, mentions = true, isDirect, file, replyTo } = {},
  ) {
    if (file) this.downloads.set(`/files/${file.name}`, file.text);
    const attachments = file
      ? [{ id: this.nextId(), filename: file.name, size: file.text.length, url: `${this.origin}/files/${file.name}` }]
      : [];
    const isMention = mentions && !isDirect && !replyTo;
    const where = isDirect ? this.directTo(user) : this.channels.get(thread ?? channel);
    const message = {
      ...this.blank(where, user),
      content: isMention ? `<@${SELF}> ${words}` : words,
      mentions: isMention ? [userOf(SELF)] : [],
      attachments,
      ...(replyTo && {
        type: 19,
        message_reference: { message_id: replyTo.id, channel_id: where.id },
        referenced_message: this.messages.get(replyTo.id),
        mentions: [userOf(SELF)],
      }),
    };
    this.messages.set(message.id, message);
    const deliver = async () => this.gateway.dispatch('MESSAGE_CREATE', message);
    return { id: message.id, acked: deliver(), redeliver: deliver };
  }

  /** It works with a post as it was, like a phone that has not seen an edit. */
  click({ id, buttons }, label, { user } = {}) {
    return this.interact(
      3,
      { component_type: 2, custom_id: buttons.find((button) => button.label === label).action },
      { user, message: this.messages.get(id) },
    );
  }

  choose({ id, choices }, labels) {
    const values = choices.filter(({ label }) => labels.includes(label)).map(({ value }) => value);
    return this.interact(
      3,
      { component_type: 3, custom_id: choices[0].action, values },
      { message: this.messages.get(id) },
    );
  }

  submit(value, user) {
    const { modal, message } = this.form;
    if (!value && modal.components[0].components[0].required !== false) return false;
    const components = modal.components.map((row) => ({
      type: 1,
      components: row.components.map(({ custom_id }) => ({ type: 4, custom_id, value })),
    }));
    return this.interact(5, { custom_id: modal.custom_id, components }, { user, message });
  }

  slash(line, where) {
    const [, word, value] = /^(\S+) ?(.*)/s.exec(line);
    const [command] = this.commands;
    const options = value
      ? [{ name: command.options.find(({ name }) => name === word).options[0].name, type: 3, value }]
      : [];
    return this.interact(
      2,
      { id: this.nextId(), name: command.name, type: 1, options: [{ name: word, type: 1, options }] },
      where,
    );
  }

  remove({ id }) {
    this.messages.delete(id);
  }

  archive(thread) {
    this.channels.get(thread).thread_metadata.archived = true;
  }

  revoke() {
    this.gateway.token = undefined;
    this.drop();
  }

  protected greet = (socket) => this.gateway.greet(socket);
  protected mayDownload = () => true;
  protected forbidden = () => new Refusal(50013, 403);
  protected toError = ({ code, status = 400, message }) => [status, { code: Number(code) || 50035, message }];

  protected async read({ method, headers }, url, content) {
    const form = headers['content-type']?.includes('multipart') && (await content.formData());
    const body = JSON.parse((form ? form.get('payload_json') : await content.text()) || '{}');
    const files = await Promise.all(
      [...(form ? form.values() : [])].filter(({ name }) => name).map(async (file) => ({ text: await file.text() })),
    );
    const path = decodeURIComponent(url.pathname).replace('/api/v10', '');
    const params = path.match(/(?<=\/)(\d+|[\da-f-]{36})(?=\/|$)/g) ?? [];
    const route = `${method} ${path.replace(/(?<=\/)(\d+|[\da-f-]{36})(?=\/|$)/g, '*')}`;
    const perform = () => {
      if (!/interactions|webhooks/.test(route) && headers.authorization !== `Bot ${this.gateway.token}`)
        throw expected(0, 401);
      return this.routes[route](params, body, files, url.searchParams);
    };
    const kind = { 'POST /channels/*/messages': 'post', 'PATCH /channels/*/messages/*': 'edit' }[route];
    return { kinds: [kind, files.length > 0 && 'upload'], perform };
  }

  private routes = {
    'GET /gateway/bot': () => ({
      url: this.gateway.url(),
      shards: 1,
      session_start_limit: { total: 1000, remaining: 1000, reset_after: 0, max_concurrency: 1 },
    }),
    'PUT /applications/*/commands': (_, commands) => {
      commands.forEach(checkCommand);
      this.commands = commands;
      return commands;
    },
    'POST /users/@me/channels': (_, { recipient_id }) => this.directTo(recipient_id),
    'PATCH /channels/*': ([id], { archived }) => Object.assign(this.channelOf(id).thread_metadata, { archived }),
    'GET /channels/*/messages': ([id], _body, _files, query) =>
      [...this.messages.values()]
        .filter((one) => one.channel_id === id && !one.onlyFor && BigInt(one.id) > BigInt(query.get('after')))
        .slice(0, query.get('limit'))
        .reverse(),
    'POST /channels/*/messages': ([id], body, files) => {
      const channel = this.channelOf(id);
      if (channel.thread_metadata) channel.thread_metadata.archived = false;
      const twin = body.enforce_nonce && [...this.messages.values()].find(({ nonce }) => nonce === body.nonce);
      const notified = body.allowed_mentions?.users?.filter((user) => body.content.includes(`<@${user}>`));
      return twin || this.write({ ...this.blank(channel, SELF), files, notified }, body);
    },
    'PATCH /channels/*/messages/*': ([channel, id], body) => {
      if (this.channelOf(channel).thread_metadata?.archived) throw expected(50083);
      if (!this.messages.has(id)) throw expected(10008, 404);
      return this.write(this.messages.get(id), body);
    },
    'POST /channels/*/messages/*/threads': ([parent, id], { name, auto_archive_duration }) => {
      if (this.channelOf(parent).type !== TEXT) throw expected(50024);
      if (this.channels.has(id)) throw expected(160004);
      if (!(name.length > 0 && name.length <= 100 && [60, 1440, 4320, 10080].includes(auto_archive_duration)))
        throw new Refusal('a bad thread');
      this.channels.set(id, {
        id,
        type: THREAD,
        guild_id: GUILD,
        parent_id: parent,
        name,
        thread_metadata: { archived: false },
      });
      this.gateway.dispatch('THREAD_CREATE', this.channels.get(id));
      return this.channels.get(id);
    },
    'POST /interactions/*/*/callback': ([, token], { type, data }) => {
      const interaction = this.interactions.get(token);
      if (interaction.isAnswered) throw expected(40060);
      if (performance.now() - interaction.at > ACK_MS) throw new Refusal(10062, 404);
      if (type === 9) {
        checkModal(data);
        const [{ label, value }] = data.components[0].components;
        this.form = { modal: data, message: interaction.message, label, text: value };
      }
      Object.assign(interaction, { isAnswered: true, flags: data?.flags }).acknowledge(true);
    },
    'POST /webhooks/*/*': ([, token], body) => this.reply(token, body),
    'PATCH /webhooks/*/*/messages/@original': ([, token], body) =>
      this.reply(token, { ...body, flags: this.interactions.get(token).flags }),
  };

  private reply(token, body) {
    const { isAnswered, channel, user } = this.interactions.get(token);
    if (!isAnswered) throw new Refusal(10015, 404);
    return this.write({ ...this.blank(channel, SELF), onlyFor: body.flags & EPHEMERAL ? user : undefined }, body);
  }

  private write(message, body) {
    checkMessage(body, message.files);
    this.pings.push(...liveMarkupIn(body));
    this.messages.set(message.id, Object.assign(message, body, { attachments: [] }));
    this.onPost();
    return message;
  }

  private interact(type, data, { user = this.ids.owner, channel: id = this.ids.channel, message } = {}) {
    const [channel, token] = [this.channels.get(message?.channel_id ?? id), randomUUID()];
    const who = channel.guild_id
      ? { guild_id: GUILD, member: { user: userOf(user), roles: [], permissions: '8' } }
      : { user: userOf(user) };
    const fields = {
      application_id: SELF,
      version: 1,
      app_permissions: '8',
      entitlements: [],
      authorizing_integration_owners: {},
    };
    return new Promise((acknowledge) => {
      this.interactions.set(token, { channel, message, user, acknowledge, at: performance.now() });
      this.gateway.dispatch('INTERACTION_CREATE', {
        id: this.nextId(),
        type,
        data,
        token,
        message,
        channel,
        channel_id: channel.id,
        ...who,
        ...fields,
      });
      setTimeout(acknowledge, ACK_MS, false).unref();
    });
  }

  private channelOf(id) {
    if (!this.channels.has(id)) throw expected(10003, 404);
    return this.channels.get(id);
  }

  private directTo(user) {
    const id = `2${user.slice(1)}`;
    return this.channels.set(id, { id, type: DIRECT, recipients: [userOf(user)] }).get(id);
  }

  private blank({ id, type, guild_id }, author) {
    return {
      id: this.nextId(),
      type: 0,
      channel_id: id,
      channel_type: type,
      guild_id,
      author: userOf(author),
      content: '',
      timestamp: new Date().toJSON(),
      mentions: [],
      attachments: [],
    };
  }

  private nextId() {
    return String(((BigInt(Date.now()) - 1420070400000n) << 22n) + this.count++);
  }
}
