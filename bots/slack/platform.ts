import { setTimeout as sleep } from 'node:timers/promises';
import { App, SocketModeReceiver } from '@slack/bolt';
import { messageOf } from '../../src/lib/refusal.ts';
import { parseObject } from '../../src/lib/text/lines.ts';
import type { CreatePlatform, Listeners } from '../shared/platform.ts';
import { fits, LONGEST_INPUT } from './draw-card.ts';
import { listen } from './listen.ts';
import { BAD_TOKEN, codeOf, createTransport } from './transport.ts';

const REQUEST_MS = 15_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;

const RECOUNT_MS = 60_000;
const SHARED = 'Another daemon is connected with this app, and gets some of its clicks. Give each an app of its own.';

const badToken = (which: string) => `Slack refuses the ${which} token. Run: muxcrew bot setup slack`;

/** Socket Mode. The library's own retries never end and post twice, so all of them are ours. */
export const create: CreatePlatform = ({ tokens: [token = '', appToken = ''], apiUrl }) => {
  const slackApiUrl = apiUrl?.replace(/\/?$/, '/');
  const clientOptions = {
    ...(slackApiUrl && { slackApiUrl }),
    timeout: REQUEST_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
  };
  const receiver = new SocketModeReceiver({
    appToken,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions },
  });
  const app = new App({ token, receiver, clientOptions, deferInitialization: true });
  let listeners: Listeners;
  let hadOthers = false;
  let isRenewing = false;
  let reconnect: (isLost: boolean) => void = () => {};

  async function retry(which: string, step: () => Promise<unknown>): Promise<void> {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        return void (await step());
      } catch (error) {
        if (BAD_TOKEN.test(codeOf(error) ?? '')) throw new Error(badToken(which));
        listeners.report({ isConnected: false, fault: `Slack cannot be reached: ${messageOf(error)}` });
        await sleep(pauseMs);
      }
    }
  }

  async function stayConnected(): Promise<never> {
    for (;;) {
      await retry('app', () => receiver.client.start());
      listeners.report({ isConnected: true, fault: null });
      const isLost = await new Promise<boolean>((resolve) => {
        reconnect = resolve;
      });
      // The client keeps the old socket until Slack ends it, so that nothing falls between the two.
      isRenewing = !isLost;
      if (isRenewing) continue;
      listeners.report({ isConnected: false });
      await sleep(FIRST_PAUSE_MS);
    }
  }

  /** The old socket of a renewal counts too. */
  function countOthers(all: number): void {
    const others = all - Number(isRenewing);
    // One more is usual for a moment after a restart, so it is asked once more.
    if (others > 0 && !hadOthers) setTimeout(() => void receiver.client.disconnect(), RECOUNT_MS);
    listeners.report({ warning: others > 0 && hadOthers ? SHARED : null });
    hadOthers = others > 0;
  }

  return {
    longestInput: LONGEST_INPUT,
    fits,
    ...createTransport(app.client, () => listeners.giveUp(badToken('bot'))),
    async connect(given) {
      listeners = given;
      listen(app, listeners, { token, apiUrl });
      const [handle] = receiver.client.listeners('ws_message');
      receiver.client.on('disconnected', () => reconnect(true)).removeAllListeners('ws_message');
      receiver.client.on('ws_message', (data: string, isBinary: boolean, socket: unknown) => {
        const { type, reason, num_connections: count } = parseObject(String(data)) ?? {};
        // With its own retries off, the client would close the socket at once.
        const isRenewal = type === 'disconnect' && (reason === 'warning' || reason === 'refresh_requested');
        if (isRenewal && socket === receiver.client.websocket) return reconnect(false);
        handle?.(data, isBinary, socket);
        if (type === 'hello') countOthers(Number(count) - 1);
      });
      await retry('bot', () => app.init());
      void stayConnected();
    },
  };
};
