import { Client, Events, GatewayCloseCodes, GatewayIntentBits as Intent, Partials, Routes } from 'discord.js';
import { errorCode, messageOf } from '../../src/lib/refusal.ts';
import type { CreatePlatform, Listeners } from '../shared/platform.ts';
import { fits, LONGEST_INPUT } from './draw-card.ts';
import { listen, SLASH_COMMAND } from './listen.ts';
import { createTransport } from './transport.ts';

/** View, send, embed, attach, read history, and create and send in threads. */
const PERMISSIONS = '309237763072';
const BAD_TOKEN = 'Discord refuses the token. Run: muxcrew bot setup discord';
const NO_CONTENT =
  "A reply in a thread must mention the bot. To lift that, turn on Message Content on the bot's page in the developer portal.";

/** The gateway. The library reconnects by itself; a failed login ends the process, since a client cannot be used twice. */
export const create: CreatePlatform = ({ tokens: [token], apiUrl }) => {
  let client: Client;
  let listeners: Listeners;

  async function logIn(readsContent: boolean): Promise<Client<true>> {
    client = new Client({
      intents: [
        Intent.Guilds,
        Intent.GuildMessages,
        Intent.DirectMessages,
        ...(readsContent ? [Intent.MessageContent] : []),
      ],
      partials: [Partials.Channel],
      allowedMentions: { parse: [] },
      rest: apiUrl ? { api: apiUrl.replace(/\/$/, '') } : {},
    });
    // An acknowledgement that came too late is no reason to stop.
    client.on(Events.Error, () => {});
    listen(client, listeners);
    const ready = new Promise<Client<true>>((resolve) => client.once(Events.ClientReady, resolve));
    await client.login(token);
    return ready;
  }

  return {
    longestInput: LONGEST_INPUT,
    fits,
    ...createTransport(
      () => client.rest,
      () => listeners.giveUp(BAD_TOKEN),
    ),
    async linkTo({ channel, thread }, id) {
      const found = client.channels.cache.get(channel);
      return `https://discord.com/channels/${found && 'guildId' in found ? found.guildId : '@me'}/${thread ?? channel}/${id}`;
    },
    async connect(given) {
      listeners = given;
      const { application, rest } = await logIn(true)
        .catch((error) => {
          if (!/disallowed intents/i.test(messageOf(error))) throw error;
          listeners.report({ warning: NO_CONTENT });
          return logIn(false);
        })
        .catch((error) => {
          throw new Error(
            errorCode(error) === 'TokenInvalid' ? BAD_TOKEN : `Discord cannot be reached: ${messageOf(error)}`,
          );
        });
      await rest
        .put(Routes.applicationCommands(application.id), { body: [SLASH_COMMAND] })
        .catch((error) =>
          listeners.report({ warning: `The slash command could not be registered: ${messageOf(error)}` }),
        );

      // `isReady` stays true through an outage, and after a token is revoked.
      const connected = () => listeners.report({ isConnected: true, fault: null });
      client.on(Events.ShardReady, connected).on(Events.ShardResume, connected);
      client.on(Events.ShardReconnecting, () =>
        listeners.report({ isConnected: false, fault: 'The connection to Discord is lost, and is being made again.' }),
      );
      client.on(Events.ShardDisconnect, ({ code }) =>
        listeners.giveUp(
          code === GatewayCloseCodes.AuthenticationFailed ? BAD_TOKEN : `Discord closed the connection (${code}).`,
        ),
      );
      listeners.report({
        invite: `https://discord.com/oauth2/authorize?client_id=${application.id}&scope=bot+applications.commands&permissions=${PERMISSIONS}`,
      });
      connected();
    },
  };
};
