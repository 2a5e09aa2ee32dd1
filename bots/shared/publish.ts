import { digestOf } from '../../src/lib/digest.ts';
import type { Bot } from './bot.ts';
import { maskAndFit, ON_THE_PAGE, type Post } from './mask-and-fit.ts';
import { type Place, Rejection } from './platform.ts';

/** It is stored before the message is sent, and gets its id afterwards. */
export interface Sent {
  place: Place;
  /** When it was first tried. */
  at: number;
  id?: string;
  digest?: string;
  /** The platform would not take its file. */
  lacksFile?: boolean;
  /** It was cut when it was posted, so its whole text is attached. */
  wasCut?: boolean;
}

const NO_FILE = 'Its file could not be attached.';
const UNREADABLE = 'Its file could not be attached, so it cannot be approved here.';

/** Makes a message say this: posts it if it is not there, and otherwise edits it. Doing so again changes nothing. */
export async function publish(
  bot: Bot,
  post: Post,
  where: () => Promise<Place>,
): Promise<Required<Pick<Sent, 'place' | 'id'>>> {
  const known = await bot.recall<Sent>(post.key);
  const sent = known?.place ? known : { place: await where(), at: Date.now() };
  const drawing = await drawFor(bot, post, sent);
  const digest = digestOf({ ...drawing, file: undefined, notify: undefined });
  if (sent.id && sent.digest === digest) return { place: sent.place, id: sent.id };
  try {
    if (sent !== known) await bot.keep(post.key, sent);
    // A try that never reported back may have got through all the same.
    const id = sent.id ?? (await bot.platform.post(sent.place, drawing, sent === known ? sent.at : undefined));
    // An edit can attach nothing, so a message that has outgrown its room gets its file in one of its own.
    if (sent.id && drawing.isCut && drawing.file && !sent.wasCut) {
      const key = `file ${digestOf(post.key).slice(0, 12)}`;
      await publish(bot, { key, title: `The whole text: ${post.title}`, file: drawing.file }, async () => sent.place);
    }
    if (sent === known) await bot.platform.edit(sent.place, id, drawing);
    await bot.keep(post.key, { ...sent, id, digest, wasCut: sent.wasCut || drawing.isCut });
    return { place: sent.place, id };
  } catch (error) {
    if (!(error instanceof Rejection) || error.reason === 'busy') throw error;
    if (error.reason === 'file') await bot.keep(post.key, { ...sent, lacksFile: true });
    // Next time its place is worked out afresh, since the config may have been mended.
    else if (error.reason === 'gone' || !sent.id) await bot.keep(post.key, {});
    if (error.reason === 'file' || (error.reason === 'gone' && sent.id)) return publish(bot, post, where);
    throw error;
  }
}

/** For a card that cannot be read whole. */
export function withoutApproval(post: Post, note: string): Post {
  const buttons = post.buttons?.filter(({ refuses }) => refuses);
  return { ...post, buttons, choices: undefined, notes: [note, ...(post.notes ?? [])] };
}

async function drawFor({ platform }: Bot, post: Post, { lacksFile }: Sent): ReturnType<typeof maskAndFit> {
  if (!lacksFile) return maskAndFit(platform, post);
  const drawing = await maskAndFit(platform, post.file ? { ...post, notes: [NO_FILE] } : post, {
    restIsAt: ON_THE_PAGE,
  });
  if (!drawing.isCut || drawing.buttons.length === 0) return drawing;
  return maskAndFit(platform, withoutApproval(post, UNREADABLE), { restIsAt: ON_THE_PAGE });
}
