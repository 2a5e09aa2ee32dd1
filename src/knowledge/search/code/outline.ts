import type Parser from 'tree-sitter';
import type { Language } from './languages.ts';
import { SPECIFIER_READERS } from './specifiers.ts';

type Node = Parser.SyntaxNode;

export interface CodeSymbol {
  name: string;
  kind: string;
  startLine: number;
  endLine: number;
  /** How many other symbols it lies within. */
  depth: number;
}

const FUNCTION_VALUE = /function|^class$/;
/** These are symbols wherever they hold a function. Otherwise a variable is one only at the top, and the rest never. */
const HOLDERS =
  /^(variable_declarator|assignment_expression|pair|public_field_definition|assignment|var_spec|const_spec)$/;
export const MOST_SYMBOLS = 2000;
const LONGEST_NAME = 200;

export function outlineOf(parser: Parser, language: Language, source: string) {
  // The binding refuses a text that is larger than its buffer.
  const { rootNode } = parser.parse(source, undefined, { bufferSize: source.length + 1 });
  const symbols: CodeSymbol[] = [];
  const around: { end: number; kind: string }[] = [];
  for (const node of rootNode.descendantsOfType(Object.keys(language.kinds))) {
    while (node.startIndex >= (around.at(-1)?.end ?? Number.POSITIVE_INFINITY)) around.pop();
    if (symbols.length === MOST_SYMBOLS) break;
    const found = define(node, language, around.at(-1)?.kind);
    if (!found) continue;
    symbols.push({
      ...found,
      startLine: node.startPosition.row + 1,
      endLine: node.endPosition.row + 1,
      depth: around.length,
    });
    around.push({ end: node.endIndex, kind: found.kind });
  }
  return { symbols, specifiers: [...new Set(SPECIFIER_READERS[language.family](rootNode))] };
}

function define(node: Node, { kinds }: Language, within: string | undefined) {
  const field = (...names: string[]) => names.map((name) => node.childForFieldName(name)).find(Boolean);
  let kind = kinds[node.type] ?? '';
  if (HOLDERS.test(node.type)) {
    const value = field('value', 'right');
    if (FUNCTION_VALUE.test(value?.type ?? ''))
      kind = kind === 'method' ? kind : value?.type === 'class' ? 'class' : 'function';
    else if (within || !/variable|constant/.test(kind) || !isAtTop(node) || value?.text.startsWith('require('))
      return undefined;
  }
  if (node.type === 'mod_item' && !field('body')) return undefined;
  if (kind === 'function' && /class|impl|trait/.test(within ?? '')) kind = 'method';
  const name = field('name', 'left', 'key', 'type')?.text ?? '';
  // A destructuring pattern names nothing of its own.
  return name && name.length <= LONGEST_NAME && !/^[[{(]|\n/.test(name) ? { name, kind } : undefined;
}

function isAtTop({ parent }: Node): boolean {
  return (
    !parent ||
    (/declaration$|statement$|spec_list$|^(program|module|source_file)$/.test(parent.type) &&
      !/^(for|if|while)/.test(parent.type) &&
      isAtTop(parent))
  );
}
