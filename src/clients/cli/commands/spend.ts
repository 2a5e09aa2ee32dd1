import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { GROUPINGS, type Grouping } from '../../../core/spend/groupings.ts';
import { visible } from '../../../lib/text/visible.ts';
import { dayOf, midnight } from '../../../lib/time/periods.ts';
import { wholeNumber } from '../numbers.ts';
import { addCommand, type Session, scopeOf } from '../session.ts';
import { type Report, renderSpend } from '../views/spend.ts';

const PERIODS = { today: 'day', week: 'week', month: 'month', total: 'total' } as const;
const SHOWN_GROUPS = 20;

interface Options {
  all?: boolean;
  by?: Grouping;
  from?: string;
  to?: string;
  days?: number;
  limit?: number;
  csv?: boolean;
}

export function define(program: Command): void {
  addCommand(
    program,
    'spend',
    "add up this project's tokens and cost",
    'spend today --all',
    'spend month --by job',
    'spend --from 2026-11-01 --to 2026-11-30 --csv',
  )
    .addArgument(
      new Argument('[period]', 'by the calendar; a week starts on Monday')
        .choices(Object.keys(PERIODS))
        .default('total'),
    )
    .option('-a, --all', 'of every project')
    .addOption(new Option('--by <what>', 'split it up (default: model)').choices(GROUPINGS))
    .option('--from <day>', 'the first day, as YYYY-MM-DD')
    .option('--to <day>', 'the last day')
    .addOption(
      new Option('--days <count>', 'the last days, today among them').argParser(parseDays).conflicts(['from', 'to']),
    )
    .option(
      '-n, --limit <count>',
      `how many groups to list (default: ${SHOWN_GROUPS}, and with --csv or --json all)`,
      wholeNumber,
    )
    .option('--csv', 'a row for each group')
    .handle(spend);
}

async function spend(
  session: Session,
  period: keyof typeof PERIODS,
  { days, csv, ...options }: Options,
  command: Command,
): Promise<void> {
  if (csv && session.isJson) command.error('error: give either --csv or --json');
  const { by, to, from = days === undefined ? undefined : dayOf(midnight(new Date(), 1 - days)) } = options;
  const limit = options.limit ?? (csv || session.isJson ? undefined : SHOWN_GROUPS);
  const report = await session.call('spend.report', {
    ...scopeOf(options),
    period: PERIODS[period],
    from,
    to,
    by,
    limit,
  });
  await session.print(report, () =>
    csv ? renderCsv(report) : renderSpend(report, session.paint, process.stdout.columns || 100),
  );
}

async function renderCsv({ by, groups, total }: Report): Promise<string> {
  const { toCsv } = await import('../local/csv.ts');
  const rows = groups.map(({ key, name, spend }) => ({
    [by]: key && visible(key),
    name: name && visible(name),
    ...spend,
  }));
  return toCsv(rows, [by, 'name', ...Object.keys(total)]).trimEnd();
}

function parseDays(typed: string): number {
  if (/^[1-9]\d{0,3}$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
}
