import { maskSecrets } from '../../src/lib/secrets/find.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { visible } from '../../src/lib/text/visible.ts';
import type { Drawing, Piece, Platform } from './platform.ts';

/** A message before it is masked and cut to fit. */
export interface Post extends Partial<Pick<Drawing, 'notes' | 'buttons' | 'choices' | 'notify'>> {
  key: string;
  title: string;
  body?: string;
  format?: 'code' | 'markdown';
  /** For an open card. It takes the room that is kept for the answer, so it can come later and cut nothing. */
  warning?: string;
  /** Attached in any case. */
  file?: Drawing['file'];
}

const LONGEST = { title: 150, note: 250, label: 72, body: 6000 };
/** Within both platforms' limits, in any script. */
const LONGEST_FILE = 3_000_000;
const MARKS = /^```.*\n([\s\S]*?)\n```$|`([^`\n]+)`|\*\*([^*\n]+)\*\*|^#{1,6} +(.+)$/gm;

/** Every outgoing text passes through here: secrets are masked, and what does not fit is cut visibly and attached whole. */
export async function maskAndFit(
  platform: Platform,
  post: Post,
  { canAttach = true } = {},
): Promise<Drawing & { isCut: boolean }> {
  const clean = async (text: string, longest: number) => shorten(await safe(text.slice(0, 10 * longest)), longest);
  const relabel = async <Item extends { label: string }>(item: Item) => ({
    ...item,
    label: (await clean(item.label, LONGEST.label)).trim() || '–',
  });
  const [title, body, notes, buttons, options, file] = await Promise.all([
    clean(post.title.replace(/\s+/g, ' '), LONGEST.title),
    safe(post.body ?? ''),
    Promise.all((post.notes ?? []).map((note) => clean(note, LONGEST.note))),
    Promise.all((post.buttons ?? []).map(relabel)),
    Promise.all((post.choices?.options ?? []).map(relabel)),
    post.file && canAttach ? toFile(post.file.name, post.file.text) : undefined,
  ]);
  if (body.includes('••••') && body !== post.body) notes.unshift('What looks like a secret is masked.');
  const drawing = {
    key: post.key,
    title,
    notes: post.warning ? [...notes, await clean(post.warning, LONGEST.note)] : notes,
    buttons,
    file,
    notify: post.notify ?? [],
    choices: post.choices && { ...post.choices, options },
  };

  const whole = { ...drawing, body: toPieces(body.slice(0, LONGEST.body), post.format), isCut: false };
  // An edit can attach nothing, so a card is cut from the start if it could not take its answer.
  const withAnswer = buttons.length > 0 ? { ...whole, notes: [...notes, 'x'.repeat(LONGEST.note)] } : whole;
  if (body.length <= LONGEST.body && platform.fits(withAnswer)) return whole;
  const name = `${post.key.replace(/\W+/g, '-')}.txt`;
  const attached = canAttach ? { name, text: [body, file?.text].filter(Boolean).join('\n\n') } : undefined;
  for (let length = Math.min(body.length, LONGEST.body); ; length = Math.floor(length * 0.85)) {
    const where = attached ? `All of it is in ${name}.` : 'The rest is in the terminal.';
    const cut = {
      ...drawing,
      file: attached,
      body: toPieces(shorten(body, length), post.format),
      notes: [`Cut: ${length} of ${body.length} characters are shown. ${where}`, ...drawing.notes],
      isCut: true,
    };
    if (length <= 1 || platform.fits(cut)) return cut;
  }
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

/** Just enough Markdown to read well on a phone. A link stays as it was written, address and all. */
function toPieces(text: string, format: Post['format']): Piece[] {
  if (format !== 'markdown') return text ? [{ text, style: format === 'code' ? 'block' : undefined }] : [];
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
