import { existsSync, realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { describeOrigin } from '../../../lib/markdown/citations.ts';
import { plural } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { wholeNumber } from '../numbers.ts';
import { withProgress } from '../progress.ts';
import { addCommand, type Session } from '../session.ts';
import { renderTable } from '../views/table.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'map [file]',
    "list the files that most is built on; or one file's symbols, imports and importers",
    'map',
    'map src/cart.js',
  )
    .option('-n, --limit <count>', 'how many files to list (default: 30, and with --json all)', wholeNumber)
    .handle((session, file: string | undefined, { limit }: { limit?: number }) =>
      file === undefined ? list(session, limit) : outline(session, file),
    );
}

async function list(session: Session, limit = session.isJson ? 20_000 : 30): Promise<void> {
  const map = await withProgress(session, session.call('index.map', { folder: process.cwd(), limit }));
  const { dim } = session.paint;
  session.warn(...map.warnings);
  const columns = ['RANK', 'LINES', 'IMPORTS', { title: 'FILE', shrinksTo: 20 }];
  const rows = map.files.map(({ rank, lines, imports, path }) => [
    rank.toFixed(1),
    String(lines),
    String(imports.length),
    path,
  ]);
  const footer = dim(`${rows.length} of ${plural(map.count, 'file')}, from ${oneLine(describeOrigin(map))}.`);
  await session.print(map, async () => `${await renderTable(columns, rows, dim)}\n${footer}`);
}

async function outline(session: Session, typed: string): Promise<void> {
  const path = existsSync(typed) ? realpathSync.native(typed) : typed;
  const file = await withProgress(session, session.call('index.outline', { folder: process.cwd(), path }));
  const { bold, dim } = session.paint;
  const section = (title: string, paths: string[]) =>
    paths.length > 0 ? ['', bold(title), ...paths.map((one) => `  ${oneLine(one)}`)] : [];
  const facts = [file.language, plural(file.lines, 'line'), oneLine(describeOrigin(file))];
  await session.print(file, () =>
    [
      `${bold(oneLine(file.path))}  ${dim(facts.join(' · '))}`,
      ...file.symbols.map(
        ({ startLine, depth, kind, name }) =>
          `${dim(String(startLine).padStart(6))}  ${'  '.repeat(depth)}${oneLine(name)}  ${dim(kind)}`,
      ),
      ...section('Imports', file.imports),
      ...section('Imported by', file.importedBy),
    ].join('\n'),
  );
}
