// Draws a card, or any other message, as Discord Markdown and components.
import {
  type APIActionRowComponent,
  type APIComponentInMessageActionRow,
  type APIModalInteractionResponseCallbackData,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from 'discord.js';
import { indent, shorten } from '../../src/lib/text/clip.ts';
import type { Drawing, Form, Paragraph, Piece } from '../shared/platform.ts';

const LONGEST_CONTENT = 2000;
const BUTTONS_IN_ROW = 5;
const LONGEST_LABEL = 45;
const MOST_MENTIONS = 10;
export const LONGEST_INPUT = 4000;

const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

export function toMessage(drawing: Drawing) {
  const { key, title, about, body, notes } = drawing;
  const users = drawing.notify.slice(0, MOST_MENTIONS);
  const head = [...users.map((id) => `<@${id}>`), ...(title ? [`**${escaped(title)}**`] : [])].join(' ');
  const lines = [
    head,
    about && escaped(about),
    ...body.map(drawParagraph),
    ...notes.map(smallPrint),
    key && footerOf(key),
  ];
  return {
    content: lines.filter(Boolean).join('\n') || '…',
    components: toRows(drawing),
    allowed_mentions: { parse: [], users },
  };
}

/** A message has no hidden field that lasts, so this is also how it is found again. */
export function footerOf(key: string): string {
  return `-# ${key}`;
}

export function fits(drawing: Drawing): boolean {
  return toMessage(drawing).content.length <= LONGEST_CONTENT;
}

export function toModal({ action, title, label, text, mayBeEmpty }: Form): APIModalInteractionResponseCallbackData {
  const input = {
    type: ComponentType.TextInput as const,
    custom_id: 'text',
    style: TextInputStyle.Paragraph,
    label: shorten(label, LONGEST_LABEL),
    required: !mayBeEmpty,
    ...(label.length > LONGEST_LABEL && { placeholder: label }),
    ...(text && { value: text }),
  };
  return {
    custom_id: action,
    title: shorten(title, 45),
    components: [{ type: ComponentType.ActionRow, components: [input] }],
  };
}

function drawParagraph({ heading, pieces, look }: Paragraph): string {
  if (look === 'small') return smallPrint(pieces.map(({ text }) => text).join(''));
  const text = pieces.map(toMarkdown).join('');
  return `${heading ? `**${escaped(heading)}**\n` : ''}${look === 'quote' ? indent(text, '> ') : text}`;
}

function smallPrint(text: string): string {
  return `-# ${escaped(text.replace(/\s+/g, ' '))}`;
}

/** The library's escapers miss links and fences. */
function escaped(text: string): string {
  return text.replace(/[\\*_~`|[\]<>#]|^[ \t]*-(?=#)/gm, (mark) => `${mark.slice(0, -1)}\\${mark.at(-1)}`);
}

function toMarkdown({ text, style }: Piece): string {
  // No backslash counts in code, so its backticks are kept apart by a space of no width.
  if (style === 'block') return `\`\`\`\n${text.replaceAll('`', '`\u200b')}\n\`\`\``;
  // An address just before it would swallow its backtick, so code that could be a link is not left to that.
  if (style === 'code' && !/`|\]\(|<|\|\|/.test(text)) return `\`${text}\``;
  return style === 'bold' ? `**${escaped(text)}**` : escaped(text);
}

function toRows({ buttons, choices }: Drawing): APIActionRowComponent<APIComponentInMessageActionRow>[] {
  const drawn = buttons.map(({ label, action, style }) => ({
    type: ComponentType.Button as const,
    label,
    custom_id: action,
    style: style ? STYLES[style] : (ButtonStyle.Secondary as const),
  }));
  const menu = choices && {
    type: ComponentType.StringSelect as const,
    custom_id: choices.action,
    placeholder: 'Choose one or more',
    options: choices.options,
    min_values: 1,
    max_values: choices.options.length,
  };
  const rows = Array.from({ length: Math.ceil(drawn.length / BUTTONS_IN_ROW) }, (_, row) =>
    drawn.slice(row * BUTTONS_IN_ROW, (row + 1) * BUTTONS_IN_ROW),
  );
  return [...(menu ? [[menu]] : []), ...rows].map((components) => ({ type: ComponentType.ActionRow, components }));
}
