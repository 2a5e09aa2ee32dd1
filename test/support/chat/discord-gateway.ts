import { randomUUID } from 'node:crypto';

export const [SELF, GUILD] = ['100000000000000001', '100000000000000002'];
const [DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK] = [0, 1, 2, 6, 9, 10, 11];
const MESSAGE_CONTENT = 1 << 15;

/** Everyone has the owner's name. */
export const userOf = (id) => ({ id, username: 'owner', discriminator: '0', bot: id === SELF });

/** Every session gets every event, and one that was dropped gets those that it missed when it resumes. */
export class DiscordGateway {
  allowsContent = true;
  private sessions = new Map();

  constructor(token, channels, url) {
    Object.assign(this, { token, channels, url });
  }

  dispatch(type, data) {
    for (const session of this.sessions.values()) {
      const isHidden =
        type === 'MESSAGE_CREATE' &&
        data.guild_id &&
        data.mentions.length === 0 &&
        !(session.intents & MESSAGE_CONTENT);
      this.emit(session, type, isHidden ? { ...data, content: '', attachments: [] } : data);
    }
  }

  greet(socket) {
    const send = (op, d) => socket.send(JSON.stringify({ op, d }));
    socket.on('message', (raw) => {
      const { op, d } = JSON.parse(raw);
      if (op === HEARTBEAT) return send(HEARTBEAT_ACK);
      if (op !== IDENTIFY && op !== RESUME) return;
      if (d.token !== this.token) return socket.close(4004);
      if (op === IDENTIFY)
        return d.intents & MESSAGE_CONTENT && !this.allowsContent ? socket.close(4014) : this.identify(socket, d);
      const session = this.sessions.get(d.session_id);
      if (!session) return send(INVALID_SESSION, false);
      session.socket = socket;
      for (const frame of session.frames.slice(d.seq)) socket.send(frame);
      this.emit(session, 'RESUMED', {});
    });
    send(HELLO, { heartbeat_interval: 41_250 });
  }

  private identify(socket, { intents }) {
    const [id, session] = [randomUUID(), { socket, intents, frames: [] }];
    this.sessions.set(id, session);
    this.emit(session, 'READY', {
      v: 10,
      user: userOf(SELF),
      session_id: id,
      resume_gateway_url: this.url(),
      guilds: [{ id: GUILD, unavailable: true }],
      application: { id: SELF, flags: 0 },
    });
    const inGuild = [...this.channels.values()].filter(({ guild_id }) => guild_id);
    const [channels, threads] = [false, true].map((isThread) =>
      inGuild.filter(({ parent_id }) => Boolean(parent_id) === isThread),
    );
    this.emit(session, 'GUILD_CREATE', {
      id: GUILD,
      name: 'Test',
      unavailable: false,
      roles: [{ id: GUILD, name: '@everyone', permissions: '8' }],
      members: [],
      channels,
      threads,
    });
  }

  private emit(session, t, d) {
    session.frames.push(JSON.stringify({ op: DISPATCH, s: session.frames.length + 1, t, d }));
    session.socket.send(session.frames.at(-1));
  }
}
