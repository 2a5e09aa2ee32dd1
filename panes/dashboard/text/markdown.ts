import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { withSlowBlocksAsCode } from '../../../src/lib/markdown/slow-blocks.ts';
import { printable } from '../../../src/lib/text/printable.ts';
import { diffLines } from './diff.ts';
import { rule, table } from './layout.ts';
import { type Line, type Style, span, widthOf } from './line.ts';
import { hang, paragraphs, wrap } from './wrap.ts';

export function markdown(source: string, width: number): Line[] {
  return blocks(Lexer.lex(withSlowBlocksAsCode(printable(source).trim())), width);
}

function blocks(tokens: Token[], width: number, isTight = false): Line[] {
  const drawn = tokens.map((token) => block(token as MarkedToken, width)).filter((lines) => lines.length > 0);
  return drawn.flatMap((lines, index) => (index > 0 && !isTight ? [[], ...lines] : lines));
}

function block(token: MarkedToken, width: number): Line[] {
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading':
      return prose(token.tokens, width, 'accent');
    case 'paragraph':
    case 'text':
      return prose(token.tokens ?? [token], width, 'plain');
    case 'code': {
      const lines =
        token.lang === 'diff' ? diffLines(token.text, width - 2) : paragraphs(token.text, width - 2, 'code');
      return hang(lines, [span('  ')]);
    }
    case 'blockquote':
      return hang(blocks(token.tokens, width - 2), [span('▎ ', 'faint')], [span('▎ ', 'faint')]);
    case 'list':
      return token.items.flatMap((item, index) => {
        const bullet = token.ordered ? `${Number(token.start) + index}.` : '•';
        const mark = span(`${item.task ? (item.checked ? '[x]' : '[ ]') : bullet} `, 'faint');
        return hang(blocks(item.tokens, width - mark.cells.length, true), [mark]);
      });
    case 'table':
      return grid(token, width);
    case 'hr':
      return [rule(width)];
    default:
      return paragraphs(token.raw.trim(), width);
  }
}

/** A table that does not fit is shown as it was written, so that no cell is cut. */
function grid({ header, rows, raw }: Tokens.Table, width: number): Line[] {
  const cells = (row: Tokens.TableCell[], style: Style) =>
    row.map(({ tokens }) => inline(tokens, style).map(([text, as]) => span(text, as)));
  const lines = table([cells(header, 'strong'), ...rows.map((row) => cells(row, 'plain'))], Number.POSITIVE_INFINITY);
  return widthOf(lines[0] ?? []) <= width ? lines : paragraphs(raw.trim(), width);
}

function prose(tokens: Token[], width: number, style: Style): Line[] {
  const lines: Line[] = [[]];
  for (const [text, as] of inline(tokens, style)) {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push(span(part, as));
    }
  }
  return lines.flatMap((line) => wrap(line, width));
}

function inline(tokens: Token[], style: Style): [string, Style][] {
  return (tokens as MarkedToken[]).flatMap((token): [string, Style][] => {
    if (token.type === 'strong') return inline(token.tokens, 'strong');
    if (token.type === 'em') return inline(token.tokens, 'emphasis');
    if (token.type === 'codespan') return [[token.text, 'code']];
    if (token.type === 'br') return [['\n', style]];
    if (token.type === 'escape') return [[token.text, style]];
    if (token.type === 'checkbox') return [];
    // The address is always shown, so that a link cannot pass for another.
    if (token.type === 'link' && token.text !== token.href)
      return [...inline(token.tokens, 'emphasis'), [` (${token.href})`, 'faint']];
    return [[token.raw, style]];
  });
}
