import { eventually } from '../sandbox.ts';
import { Discord } from './discord.ts';
import { Slack } from './slack.ts';

export const STAND_INS = { slack: Slack, discord: Discord };

/** Starts a sandbox's daemon with a bot, as one is set up without the prompts. With no wait, all is posted at once. */
export async function connectBot(box, platform, { waitSeconds = 0 } = {}) {
  const chat = await new STAND_INS[platform]().up();
  const set = (key, value) =>
    box.api.call('config.set', {
      key: `bots.${platform}.${key}`,
      value: typeof value === 'string' ? value : JSON.stringify(value),
    });
  const setWait = (seconds) => box.api.call('config.set', { key: 'notices.wait_seconds', value: String(seconds) });
  const status = async () => (await box.api.call('bots.status', {})).find((one) => one.platform === platform);
  const isConnected = () => eventually(async () => (await status()).state === 'connected', 'the bot to connect');
  async function startDaemon() {
    await box.json(['up'], { env: chat.tokens });
    await isConnected();
  }
  // Before any daemon has the tokens, so that no library ever turns to the real platform.
  await box.json(['config', 'set', `bots.${platform}.api_url`, chat.apiUrl]);
  await setWait(waitSeconds);
  await set('channel', chat.ids.channel);
  await set('approvers', [chat.ids.owner]);
  await set('viewers', [chat.ids.viewer]);
  await box.killDaemon();
  await startDaemon();

  const matching = (pattern, test = () => true) =>
    chat
      .posts()
      .filter(
        (post) => (typeof pattern === 'string' ? post.text.includes(pattern) : pattern.test(post.text)) && test(post),
      );
  const post = (pattern, test) =>
    eventually(() => matching(pattern, test).at(-1)).catch(async () => {
      throw new Error(
        `No message has ${pattern}: ${JSON.stringify([await status(), chat.rejected, chat.posts().slice(-6)], null, 1)}`,
      );
    });
  /** Presses a button that opens a form, and sends that. Gives the form. */
  async function fillIn(card, label, text) {
    chat.form = undefined;
    if (!(await chat.click(card, label))) throw new Error(`The click on ${label} was not acknowledged.`);
    const form = await eventually(() => chat.form, `the form of ${label}`);
    if (!(await chat.submit(text))) throw new Error(`The form of ${label} was not taken.`);
    return form;
  }
  /** The next private message that has this text, after doing something. */
  async function replyTo(act, pattern, user = chat.ids.owner) {
    const earlier = chat.posts().map(({ id }) => id);
    await act();
    return post(pattern, ({ id, onlyFor }) => onlyFor === user && !earlier.includes(id));
  }
  return {
    fillIn,
    replyTo,
    chat,
    set,
    setWait,
    status,
    isConnected,
    startDaemon,
    matching,
    post,
    card: ({ id }) => post(`decision ${id}`, ({ onlyFor }) => !onlyFor),
  };
}
