import { type AST, getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';

type Entry = AST.TOMLTable | AST.TOMLKeyValue;

/** The line on which each key, or the closest table around it, is written. smol-toml keeps no positions. */
export function linesOfKeys(text: string, paths: PropertyKey[][]): number[] {
  const entries = parseTOML(text, { tomlVersion: 'latest' }).body[0].body;
  return paths.map((path) => lineOfKey(entries, path));
}

function lineOfKey(entries: Entry[], path: PropertyKey[]): number {
  let best = { depth: 0, line: 1 };

  function visit(entry: Entry, parent: string[]): void {
    const keys = [...parent, ...getStaticTOMLValue(entry.key)];
    const differsAt = keys.findIndex((key, index) => key !== path[index]);
    const depth = differsAt === -1 ? keys.length : differsAt;
    if (depth > best.depth) best = { depth, line: entry.loc.start.line };
    const table = entry.type === 'TOMLTable' ? entry : entry.value;
    if ('body' in table) for (const child of table.body) visit(child, keys);
  }

  for (const entry of entries) visit(entry, []);
  return best.line;
}
