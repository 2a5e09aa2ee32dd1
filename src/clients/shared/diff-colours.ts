// The grammars take a while to load, so every surface imports this only when it shows a diff.
import { common, createLowlight } from 'lowlight';
import type { Hunk, PatchLine } from '../../lib/patch/read.ts';
import { changedWordsIn, type Range } from './changed-words.ts';

export type Syntax = 'keyword' | 'string' | 'literal' | 'comment' | 'name';

/** A line's pieces, joined, are its text. */
export interface Piece {
  text: string;
  syntax?: Syntax;
  isChanged?: boolean;
}

/** Some grammars take quadratic time, so they get little at once, and no long line. */
const LENGTH_AT_ONCE = 5000;
const LONGEST_COLOURED_LINE = 400;
/** After so many blocks of a hunk that were this slow, the rest of it goes without. */
const MOST_SLOW_BLOCKS = 4;
const SLOW_MS = 60;

const SCOPES: Record<Syntax, string[]> = {
  keyword: ['keyword', 'doctag', 'selector-tag', 'template-tag', 'name', 'bullet'],
  string: ['string', 'regexp', 'link', 'code'],
  literal: ['number', 'literal', 'symbol', 'attr', 'attribute', 'variable', 'template-variable', 'meta'],
  comment: ['comment', 'quote'],
  name: ['title', 'type', 'built_in', 'section', 'selector-class', 'selector-id'],
};
const SYNTAX_BY_CLASS = new Map(
  Object.entries(SCOPES).flatMap(([syntax, scopes]) => scopes.map((scope) => [`hljs-${scope}`, syntax as Syntax])),
);

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ['htm', 'vue', 'svelte'], python: ['pyi'], ruby: ['gemfile', 'rakefile'] });
type Node = ReturnType<typeof lowlight.highlight>['children'][number];

const painters = new WeakMap<Hunk, (index: number) => Piece[]>();

/** One line of a hunk, with its syntax and its changed words. Only the lines around it are looked at. */
export function piecesOf(path: string, hunk: Hunk, index: number): Piece[] {
  const painter = painters.get(hunk) ?? createPainter(path, hunk);
  painters.set(hunk, painter);
  return painter(index);
}

function createPainter(path: string, hunk: Hunk): (index: number) => Piece[] {
  // highlight.js knows its languages by their extensions too.
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const changedWords = changedWordsIn(hunk);
  const blockOf = blocksOf(hunk.lines);
  const coloured = new Map<PatchLine[], Map<PatchLine, Piece[]>>();
  let slowBlocks = 0;
  return (index) => {
    const [line, block] = [hunk.lines[index] as PatchLine, blockOf[index] ?? []];
    if (!coloured.has(block) && slowBlocks < MOST_SLOW_BLOCKS) {
      const start = performance.now();
      coloured.set(block, colourBlock(language, block));
      if (performance.now() - start > SLOW_MS) slowBlocks++;
    }
    return withChanges(coloured.get(block)?.get(line) ?? [{ text: line.text }], changedWords(line));
  };
}

/** For each line, those that are coloured together with it. */
function blocksOf(lines: PatchLine[]): PatchLine[][] {
  let [block, length]: [PatchLine[], number] = [[], 0];
  return lines.map((line) => {
    if (length > LENGTH_AT_ONCE) [block, length] = [[], 0];
    length += line.text.length + 1;
    block.push(line);
    return block;
  });
}

/** The old lines and the new are each read as one text, so that a comment or a string can span several. */
function colourBlock(language: string, block: PatchLine[]): Map<PatchLine, Piece[]> {
  if (!lowlight.registered(language)) return new Map();
  const sides = (['-', '+'] as const).filter((side) => side === '+' || block.some(({ mark }) => mark === side));
  return new Map(
    sides.flatMap((side) => {
      const lines = block.filter(
        ({ mark, text }) => [side, ' '].includes(mark) && text.length <= LONGEST_COLOURED_LINE,
      );
      const rows = rowsOf(lowlight.highlight(language, lines.map(({ text }) => text).join('\n')).children);
      // A grammar that gives up returns nothing, and no colour is worth a line's text.
      return lines.flatMap((line, at) => (textOf(rows[at]) === line.text ? [[line, rows[at] ?? []] as const] : []));
    }),
  );
}

const textOf = (pieces: Piece[] = []) => pieces.map(({ text }) => text).join('');

function rowsOf(nodes: Node[]): Piece[][] {
  const rows: Piece[][] = [[]];
  function visit(node: Node, outer?: Syntax): void {
    if (node.type === 'element') {
      const [name = ''] = (node.properties.className ?? []) as string[];
      // What is put into a string is code again.
      const syntax = name === 'hljs-subst' ? undefined : (SYNTAX_BY_CLASS.get(name) ?? outer);
      for (const child of node.children) visit(child, syntax);
    } else if (node.type === 'text')
      for (const [at, text] of node.value.split('\n').entries()) {
        if (at > 0) rows.push([]);
        if (text) rows.at(-1)?.push({ text, syntax: outer });
      }
  }
  for (const node of nodes) visit(node);
  return rows;
}

function withChanges(pieces: Piece[], ranges: Range[]): Piece[] {
  if (ranges.length === 0) return pieces;
  let end = 0;
  return pieces.flatMap(({ text, syntax }) => {
    const start = end;
    end += text.length;
    const cuts = [start, ...ranges.flat().filter((cut) => cut > start && cut < end)];
    return cuts.map((cut, at) => ({
      text: text.slice(cut - start, (cuts[at + 1] ?? end) - start),
      syntax,
      isChanged: ranges.some(([from, to]) => cut >= from && cut < to),
    }));
  });
}
