import type { Command } from 'commander';
import { compact } from '../../text/quantities.ts';
import { addCommand, type Job, type Session, scopeOf, withSession } from '../session.ts';
import { cost } from '../views/job.ts';
import { renderTable } from '../views/table.ts';

const COLUMNS = ['MODEL', 'COST', 'INPUT', 'OUTPUT', 'CACHE READ', 'CACHE WRITE'].map((title) => ({ title }));

export function define(program: Command): void {
  addCommand(program, 'spend', "add up this project's tokens and cost", 'spend --all')
    .option('-a, --all', 'of every project')
    .action(withSession(spend));
}

async function spend(session: Session, options: { all?: boolean }): Promise<void> {
  const report = await session.call('spend.report', scopeOf(options));
  const row = (name: string, one: Job['spend']) => [
    name,
    cost(one),
    ...[one.inputTokens, one.outputTokens, one.cacheReadTokens, one.cacheWriteTokens].map(compact),
  ];
  await session.print(report, async () => {
    const rows = [
      ...report.models.map(({ model, spend }) => row(model ?? '(no report)', spend)),
      row('total', report.total),
    ];
    const caveat = report.total.partial
      ? '\nSome runs have not reported all that they used, so these are lower bounds.'
      : '';
    return (await renderTable(COLUMNS, rows, session.paint.dim)) + session.paint.dim(caveat);
  });
}
