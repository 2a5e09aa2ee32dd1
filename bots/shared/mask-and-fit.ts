import { maskSecrets } from '../../src/lib/secrets/find.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { visible } from '../../src/lib/text/visible.ts';
import type { Drawing, Paragraph, Piece, Platform } from './platform.ts';

/** A stretch of a message, before it is masked and cut to fit. */
export interface Part extends Pick<Paragraph, 'heading' | 'look'> {
  text: string;
  format?: 'code' | 'markdown';
  /** It is cut only if nothing else is left to cut. */
  isVital?: boolean;
}

/** A message before it is masked and cut to fit. */
export interface Post extends Partial<Pick<Drawing, 'about' | 'notes' | 'buttons' | 'choices' | 'notify'>> {
  key: string;
  title: string;
  body?: string;
  format?: Part['format'];
  /** They follow the body. */
  parts?: Part[];
  /** Attached in any case. */
  file?: Drawing['file'];
}

export const ON_THE_PAGE = 'on the page and in the terminal';

const LONGEST = { title: 150, about: 200, heading: 150, note: 250, label: 72, part: 6000 };
/** Of a part that is not vital, at least this much is shown before a vital one is cut. */
const LEAST_SHOWN = 40;
/** Within both platforms' limits, in any script. */
const LONGEST_FILE = 3_000_000;
const MARKS = /^```.*\n([\s\S]*?)\n```$|`([^`\n]+)`|\*\*([^*\n]+)\*\*|^#{1,6} +(.+)$/gm;

/**
 * Every outgoing text passes through here: secrets are masked, and what does not fit is cut visibly and attached whole.
 * `restIsAt` is for a message that can have no file, and says where to read all of it.
 */
export async function maskAndFit(
  platform: Platform,
  post: Post,
  { restIsAt }: { restIsAt?: string } = {},
): Promise<Drawing & { isCut: boolean }> {
  const relabel = async <Item extends { label: string }>(item: Item) => ({
    ...item,
    label: (await maskLine(item.label, LONGEST.label)) || '–',
  });
  const given = [{ text: post.body ?? '', format: post.format }, ...(post.parts ?? [])].filter(({ text }) => text);
  const [title, about, parts, notes, buttons, options, file] = await Promise.all([
    maskLine(post.title, LONGEST.title),
    maskLine(post.about ?? '', LONGEST.about),
    Promise.all(given.map(maskPart)),
    Promise.all((post.notes ?? []).map((note) => maskLine(note, LONGEST.note))),
    Promise.all((post.buttons ?? []).map(relabel)),
    Promise.all((post.choices?.options ?? []).map(relabel)),
    post.file && !restIsAt ? toFile(post.file.name, post.file.text) : undefined,
  ]);
  if (parts.some(({ text }, index) => text.includes('••••') && text !== given[index]?.text))
    notes.unshift('What looks like a secret is masked.');
  const choices = post.choices && { ...post.choices, options };
  const drawing = { key: post.key, title, about, notes, buttons, choices, file, notify: post.notify ?? [] };

  if (parts.every(({ text }) => text.length <= LONGEST.part)) {
    const whole = { ...drawing, body: parts.map(toParagraph), isCut: false };
    // A card is cut from the start if it could not take its answer.
    const withAnswer = buttons.length > 0 ? { ...whole, notes: [...notes, 'x'.repeat(LONGEST.note)] } : whole;
    if (platform.fits(withAnswer)) return whole;
  }
  const name = `${post.key.replace(/\W+/g, '-')}.txt`;
  const texts = [...parts.map(({ heading, text }) => (heading ? `${heading}\n${text}` : text)), file?.text];
  const attached = restIsAt ? undefined : { name, text: texts.filter(Boolean).join('\n\n') };
  const drawCut = (shown: Part[]) => ({
    ...drawing,
    file: attached,
    body: shown.map(toParagraph),
    notes: [
      `Cut: ${lengthOf(shown)} of ${lengthOf(parts)} characters are shown. All of it is ${restIsAt ?? `in ${name}`}.`,
      ...notes,
    ],
    isCut: true,
  });
  for (const shown of everShorter(parts)) if (platform.fits(drawCut(shown))) return drawCut(shown);
  return drawCut([]);
}

/** One line of at most this length, with its secrets masked. */
export async function maskLine(text: string, longest: number): Promise<string> {
  return shorten(await safe(text.slice(0, 10 * longest).replace(/\s+/g, ' ')), longest).trim();
}

/** The longest parts are cut first. Then parts go from the end, since the riskiest come first. */
function* everShorter(parts: Part[]): Generator<Part[]> {
  const cut = (part: Part, length: number) => ({ ...part, text: shorten(part.text, length) });
  const longest = Math.max(...parts.map(({ text }) => text.length));
  const lengths = [];
  for (let length = Math.min(longest - 1, LONGEST.part); length >= LEAST_SHOWN; length = Math.floor(length * 0.85))
    lengths.push(length);
  for (const length of lengths) yield parts.map((part) => cut(part, part.isVital ? LONGEST.part : length));
  const vital = parts.filter(({ isVital }) => isVital);
  for (const length of lengths) yield vital.map((part) => cut(part, length));
  for (let count = vital.length; count > 0; count--) yield vital.slice(0, count).map((part) => cut(part, LEAST_SHOWN));
}

const lengthOf = (parts: Part[]) => parts.reduce((sum, { text }) => sum + text.length, 0);

async function maskPart(part: Part): Promise<Part> {
  return { ...part, text: await safe(part.text), heading: await maskLine(part.heading ?? '', LONGEST.heading) };
}

async function safe(text: string): Promise<string> {
  return text && visible(await maskSecrets(text));
}

async function toFile(name: string, text: string): Promise<Drawing['file']> {
  const rest =
    text.length > LONGEST_FILE
      ? `\n\n[Cut after ${LONGEST_FILE} of ${text.length} characters. muxcrew diff has it all.]`
      : '';
  return { name, text: (await maskSecrets(text.slice(0, LONGEST_FILE))) + rest };
}

function toParagraph({ heading, look, text, format }: Part): Paragraph {
  return { heading, look, pieces: toPieces(text, format) };
}

/** Just enough Markdown to read well on a phone. A link stays as it was written, address and all. */
function toPieces(text: string, format: Part['format']): Piece[] {
  if (format !== 'markdown') return [{ text, style: format === 'code' ? 'block' : undefined }];
  const pieces: Piece[] = [];
  let at = 0;
  for (const match of text.matchAll(MARKS)) {
    const [all, block, code, bold, heading] = match;
    const style = block !== undefined ? 'block' : code ? 'code' : 'bold';
    pieces.push({ text: text.slice(at, match.index) }, { text: block ?? code ?? bold ?? heading ?? '', style });
    at = match.index + all.length;
  }
  return [...pieces, { text: text.slice(at) }].filter((piece) => piece.text);
}
