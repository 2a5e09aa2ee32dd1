import type Parser from 'tree-sitter';
import type { Family } from './languages.ts';

type Node = Parser.SyntaxNode;

const unquote = (node: Node | null | undefined) => (node && /string/.test(node.type) ? node.text.slice(1, -1) : []);

/** Reads a file's imports as they are written. */
export const SPECIFIER_READERS: Record<Family, (root: Node) => string[]> = {
  script: (root) =>
    root
      .descendantsOfType(['import_statement', 'export_statement', 'import_require_clause', 'call_expression'])
      .flatMap((node) => {
        if (node.type !== 'call_expression') return unquote(node.childForFieldName('source'));
        const callee = node.firstChild;
        const isImport = callee?.type === 'import' || (callee?.type === 'identifier' && callee.text === 'require');
        return isImport ? unquote(node.childForFieldName('arguments')?.firstNamedChild) : [];
      }),
  // `from a import b` is kept as "a b": b may be a module or only a name in a.
  python: (root) =>
    root.descendantsOfType(['import_statement', 'import_from_statement']).flatMap((node) => {
      const from = node.childForFieldName('module_name')?.text;
      const names = node.namedChildren
        .slice(from ? 1 : 0)
        .filter(({ type }) => type !== 'comment')
        .map(({ text }) => text.split(/\s/)[0] ?? '');
      return names.map((name) => (from ? `${from} ${name}` : name));
    }),
  rust: (root) =>
    root.descendantsOfType(['use_declaration', 'mod_item']).flatMap((node) => {
      if (node.type === 'mod_item')
        return node.childForFieldName('body') ? [] : `self::${node.childForFieldName('name')?.text}`;
      // In `mod tests { use super::*; }`, super is this very file.
      const isInner = node.parent?.parent?.type === 'mod_item';
      return pathsOfUse(node.childForFieldName('argument')).map((path) =>
        isInner ? path.replace(/^super\b/, 'self') : path,
      );
    }),
  go: (root) => root.descendantsOfType('import_spec').flatMap((node) => unquote(node.childForFieldName('path'))),
};

function pathsOfUse(node: Node | null): string[] {
  if (node?.type === 'use_list') return node.namedChildren.flatMap(pathsOfUse);
  if (node?.type === 'use_as_clause') return pathsOfUse(node.childForFieldName('path'));
  if (node?.type !== 'scoped_use_list') return node ? [node.text] : [];
  return pathsOfUse(node.childForFieldName('list')).map((rest) => `${node.childForFieldName('path')?.text}::${rest}`);
}
