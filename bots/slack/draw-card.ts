// Draws a card, or any other message, as Slack blocks.
import type { types } from '@slack/bolt';
import { shorten } from '../../src/lib/text/clip.ts';
import type { Drawing, Form, Paragraph, Piece } from '../shared/platform.ts';

/** Not documented: people report that Slack refuses blocks of about 13,000 characters. */
const LONGEST_BLOCKS = 11_000;
const MOST_BLOCKS = 50;
const LONGEST_SMALL_PRINT = 3000;
const MOST_CHECKBOXES = 10;
export const LONGEST_INPUT = 3000;
export const TICK = 'tick';

/** It ends before the punctuation of the sentence around it. */
const ADDRESS = /(https?:\/\/(?:[^\s<>"()]|\([^\s<>"()]{0,200}\)){1,2000}(?<![.,;:!?'\]]))/;

const plain = (text: string) => ({ type: 'plain_text' as const, text, emoji: false });
const richText = (...elements: types.RichTextBlock['elements']) => ({ type: 'rich_text' as const, elements });
const textOf = (pieces: Piece[]) => pieces.map(({ text }) => text).join('');

/** Only rich and plain text are used, in which no character is markup. */
export function toMessage(drawing: Drawing) {
  const { key, title, about, body, notes, notify } = drawing;
  const head: types.RichTextElement[] = [
    ...notify.flatMap((id) => [
      { type: 'user' as const, user_id: id },
      { type: 'text' as const, text: ' ' },
    ]),
    ...withLinks({ type: 'text', text: title, style: { bold: true } }),
  ];
  const small = [...notes, ...(/^(job|decision) /.test(key) ? [key] : [])];
  const blocks: types.KnownBlock[] = [
    ...(head.length > 0 ? [richText({ type: 'rich_text_section', elements: head })] : []),
    ...(about ? [toNote(about)] : []),
    ...body.flatMap(toBlocks),
    ...small.map(toNote),
    ...toControls(drawing),
  ];
  // What a phone shows in its notice. It is the one text that Slack parses.
  const gist = [title, about].filter(Boolean).join(' · ') || body.map(({ pieces }) => textOf(pieces)).join(' ');
  const text = shorten(gist || '…', 300).replace(/[&<>]/g, (mark) => ({ '&': '&amp;', '<': '&lt;' })[mark] ?? '&gt;');
  return { text, blocks };
}

export function fits(drawing: Drawing): boolean {
  const { blocks } = toMessage(drawing);
  return blocks.length <= MOST_BLOCKS && JSON.stringify(blocks).length <= LONGEST_BLOCKS;
}

export function toModal({ action, title, label, text, mayBeEmpty }: Form, metadata: string): types.ModalView {
  const input = {
    type: 'plain_text_input' as const,
    action_id: 'text',
    multiline: true,
    ...(text && { initial_value: text }),
  };
  return {
    type: 'modal',
    callback_id: action,
    private_metadata: metadata,
    title: plain(shorten(title, 24)),
    submit: plain('Send'),
    blocks: [{ type: 'input', block_id: 'text', label: plain(label), element: input, optional: mayBeEmpty }],
  };
}

function toBlocks({ heading, pieces, look }: Paragraph): types.KnownBlock[] {
  if (look === 'small') return [toNote(textOf(pieces))];
  const head = heading ? toSections([{ text: heading, style: 'bold' }]) : [];
  const sections = [...head, ...toSections(pieces, look === 'quote')];
  return sections.length > 0 ? [richText(...sections)] : [];
}

/** Small print can hold no link. */
function toNote(text: string): types.KnownBlock {
  if (ADDRESS.test(text) || text.length > LONGEST_SMALL_PRINT) return richText(...toSections([{ text }]));
  return { type: 'context', elements: [plain(text)] };
}

/** A quote can hold no code block, so one of those gets the quote's border instead. */
function toSections(pieces: Piece[], isQuote = false): types.RichTextBlock['elements'] {
  const sections: (types.RichTextSection | types.RichTextQuote | types.RichTextPreformatted)[] = [];
  const type = isQuote ? 'rich_text_quote' : 'rich_text_section';
  for (const { text, style } of pieces) {
    const last = sections.at(-1);
    const element = { type: 'text' as const, text, ...(style && style !== 'block' && { style: { [style]: true } }) };
    if (style === 'block')
      sections.push({ type: 'rich_text_preformatted', elements: [element], ...(isQuote && { border: 1 }) });
    else if (last?.type === type) last.elements.push(...withLinks(element));
    else sections.push({ type, elements: withLinks(element) });
  }
  return sections;
}

/** Only a link element can be clicked. Ours have no label, so each shows where it leads. */
function withLinks(element: types.RichTextText): types.RichTextElement[] {
  if (element.style?.code) return [element];
  return element.text.split(ADDRESS).flatMap((text, index): types.RichTextElement[] => {
    if (index % 2 === 1 && URL.canParse(text)) return [{ type: 'link', url: text }];
    return text ? [{ ...element, text }] : [];
  });
}

function toControls({ buttons, choices }: Drawing): types.ActionsBlock[] {
  const options = choices?.options.map(({ value, label }) => ({ value, text: plain(label) })) ?? [];
  const groups = Array.from({ length: Math.ceil(options.length / MOST_CHECKBOXES) }, (_, index) => ({
    type: 'checkboxes' as const,
    action_id: `${TICK}${index}`,
    options: options.slice(index * MOST_CHECKBOXES, (index + 1) * MOST_CHECKBOXES),
  }));
  const all = [...(choices ? [{ label: 'Send', action: choices.action, style: 'primary' as const }] : []), ...buttons];
  const row = all.map(({ label, action, style }) => ({
    type: 'button' as const,
    text: plain(label),
    action_id: action,
    style,
  }));
  return [groups, row].filter((elements) => elements.length > 0).map((elements) => ({ type: 'actions', elements }));
}
