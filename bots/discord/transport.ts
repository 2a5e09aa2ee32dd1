import {
  type APIMessage,
  RESTJSONErrorCodes as Code,
  DiscordAPIError,
  MessageFlags,
  type REST,
  Routes,
  SnowflakeUtil,
} from 'discord.js';
import { digestOf } from '../../src/lib/digest.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { type Place, type Platform, Rejection } from '../shared/platform.ts';
import { footerOf, toMessage } from './draw-card.ts';

const PAGE = 100;
const WEEK_MINUTES = 10_080;
/** Our clock and Discord's may differ. */
const SKEW_MS = 300_000;
const NO_ACCESS =
  'the bot may not write in the channel. Check its id, and invite the bot with the link in: muxcrew bot status';

const targetOf = ({ channel, thread }: Place) => thread ?? channel;
const hasCode = (error: unknown, ...codes: Code[]) =>
  error instanceof DiscordAPIError && codes.includes(error.code as Code);

/** The library waits out rate limits by itself. */
export function createTransport(
  rest: () => REST,
  onBadToken: () => void,
): Pick<Platform, 'post' | 'edit' | 'openThread'> {
  function rejection(error: unknown, { thread }: Place, hasFile = false): unknown {
    if (!(error instanceof DiscordAPIError)) return error;
    if (error.status === 401) onBadToken();
    if (hasCode(error, Code.UnknownMessage) || (thread && hasCode(error, Code.UnknownChannel, Code.ThreadLocked)))
      return new Rejection('gone', error.message);
    if (hasFile && hasCode(error, Code.RequestEntityTooLarge, Code.MissingPermissions))
      return new Rejection('file', error.message);
    return new Rejection(
      'refused',
      hasCode(error, Code.UnknownChannel, Code.MissingAccess, Code.MissingPermissions)
        ? NO_ACCESS
        : `Discord says: ${error.message}`,
    );
  }

  async function find(place: Place, key: string, since: number): Promise<string | undefined> {
    for (let after = String(SnowflakeUtil.generate({ timestamp: since - SKEW_MS })); ; ) {
      const query = new URLSearchParams({ after, limit: String(PAGE) });
      const page = (await rest().get(Routes.channelMessages(targetOf(place)), { query })) as APIMessage[];
      const duplicate = page.find(({ author, content }) => author.bot && content.endsWith(`\n${footerOf(key)}`));
      if (duplicate || page.length < PAGE) return duplicate?.id;
      after = String(page.reduce((newest, { id }) => (BigInt(id) > newest ? BigInt(id) : newest), 0n));
    }
  }

  return {
    async post(place, drawing, mayExistSince) {
      const { key, file } = drawing;
      try {
        const duplicate = mayExistSince === undefined ? undefined : await find(place, key, mayExistSince);
        if (duplicate) return duplicate;
        // The nonce covers the library's own retries.
        const body = {
          ...toMessage(drawing),
          flags: MessageFlags.SuppressEmbeds,
          nonce: digestOf([key, Date.now()]).slice(0, 25),
          enforce_nonce: true,
        };
        const files = file && [{ name: file.name, data: Buffer.from(file.text) }];
        return ((await rest().post(Routes.channelMessages(targetOf(place)), { body, files })) as APIMessage).id;
      } catch (error) {
        throw rejection(error, place, file !== undefined);
      }
    },

    async edit(place, id, drawing) {
      const patch = () => rest().patch(Routes.channelMessage(targetOf(place), id), { body: toMessage(drawing) });
      const reopen = () => rest().patch(Routes.channel(targetOf(place)), { body: { archived: false } });
      await patch()
        .catch((error) =>
          hasCode(error, Code.InvalidActionOnArchivedThread) ? reopen().then(patch) : Promise.reject(error),
        )
        .catch((error) => Promise.reject(rejection(error, place)));
    },

    async openThread({ channel }, id, name) {
      try {
        await rest().post(Routes.threads(channel, id), {
          body: { name: shorten(name, 100) || 'Job', auto_archive_duration: WEEK_MINUTES },
        });
      } catch (error) {
        // A direct conversation has no threads.
        if (hasCode(error, Code.CannotExecuteActionOnThisChannelType, Code.CannotExecuteActionOnDMChannel))
          return { channel };
        if (!hasCode(error, Code.ThreadAlreadyCreatedForMessage)) throw rejection(error, { channel });
      }
      return { channel, thread: id };
    },
  };
}
