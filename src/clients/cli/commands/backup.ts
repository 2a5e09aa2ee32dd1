import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import { megabytes } from '../../../lib/text/quantities.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'backup [file]',
    "write the database and the home's files to one file, while the crew works on",
    'backup ~/backups',
    'backup crew.tar.gz',
  ).handle(backUp);
}

async function backUp(session: Session, target = '.'): Promise<void> {
  const name = `muxcrew-${new Date().toISOString().slice(0, 19).replace(/\W/g, '')}.tar.gz`;
  const file = resolve(target, statSync(target, { throwIfNoEntry: false })?.isDirectory() ? name : '');
  const made = await session.call('daemon.backup', { file });
  await session.print(
    made,
    () =>
      `Wrote ${printable(file)} (${megabytes(made.bytes)}).\nIt holds your transcripts and the bots' tokens, so keep it private.`,
  );
}
