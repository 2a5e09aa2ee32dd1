import type { Command } from 'commander';
import { describeOrigin } from '../../../lib/markdown/citations.ts';
import { plural } from '../../../lib/text/quantities.ts';
import { withProgress } from '../progress.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'index', "bring this project's index up to date, for search and for its agents", 'index')
    .option('--afresh', 'read even the files that have not changed')
    .handle(refresh);
}

async function refresh(session: Session, { afresh }: { afresh?: boolean }): Promise<void> {
  const status = await withProgress(
    session,
    session.call('index.refresh', { folder: process.cwd(), afresh, env: session.env }),
  );
  const { files, chunks, changed, faults, warnings } = status;
  session.warn(...faults.map(({ message }) => `Skipped: ${message}`), ...warnings);
  await session.print(
    status,
    () =>
      `${plural(files, 'file')} in ${plural(chunks, 'chunk')}, from ${describeOrigin(status)}. ${changed || 'None'} had changed.`,
  );
}
