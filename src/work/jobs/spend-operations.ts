import { sql } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { locateFolder } from '../../core/projects/find.ts';
import { projects } from '../../core/projects/tables.ts';
import { capView, dailyCap, projectCap, viewCap } from '../../core/spend/caps.ts';
import { readAllowances } from '../../core/spend/engine-state.ts';
import { GROUPINGS, type Grouping } from '../../core/spend/groupings.ts';
import { addUpLedger, cacheShareOf } from '../../core/spend/report.ts';
import { spendView } from '../../core/spend/totals.ts';
import { Refusal } from '../../lib/refusal.ts';
import { midnight, PERIODS, type Span, spanOf, startOfDay } from '../../lib/time/periods.ts';
import type { Db } from '../../system/db/store.ts';
import { jobs } from './tables.ts';

const day = z.iso
  .date('A day is written as YYYY-MM-DD, and must be in the calendar.')
  .refine((text) => text >= '1970', 'A day must be in 1970 or later.');
const optionalText = z.string().nullable();

const question = z.strictObject({
  folder: inputs.folder.optional(),
  period: z.enum(PERIODS).default('total').describe('The calendar period that holds this moment'),
  from: day.optional().describe('The first day, in place of a period'),
  to: day.optional().describe('The last day'),
  by: z.enum(GROUPINGS).default('model'),
  limit: z.int().min(1).optional().describe('Gives only that many groups, the dearest'),
});

export const spendOperations = {
  'spend.report': defineOperation({
    summary: 'Add up what was spent: in all, by group and by day',
    input: question,
    output: z.object({
      cacheShare: z.number().nullable().describe('Of all input; null with none'),
      total: spendView,
      from: z.iso.datetime().nullable(),
      to: z.iso.datetime().nullable().describe('The first moment that is left out'),
      by: z.enum(GROUPINGS),
      groups: z.array(z.object({ key: optionalText, name: optionalText, spend: spendView })).describe('Dearest first'),
      groupCount: z.int(),
      models: z.array(z.object({ model: optionalText, spend: spendView })),
      days: z.array(z.object({ day: z.string(), spend: spendView })),
      caps: z.array(capView),
      allowances: z.array(
        z.object({
          engine: z.string(),
          window: z.string(),
          usedPercent: z.number().nullable(),
          resetsAt: optionalText,
          seenAt: z.string(),
        }),
      ),
    }),
    handle: reportSpend,
  }),
};

export async function reportSpend(context: Context, { folder, by, limit, ...when }: z.output<typeof question>) {
  const { db } = context.store;
  const span = spanFor(when);
  const { root, project } = folder === undefined ? {} : await locateFolder(context, folder);
  const home = await context.config.current();
  const [report, allowances, ...caps] = await Promise.all([
    addUpLedger(db, { projectId: root ? (project?.id ?? '') : undefined, ...span, by, limit }),
    readAllowances(db),
    dailyCap(db, home),
    project && projectCap(db, home, { projectId: project.id, path: project.path }),
  ]);
  const names = await namesOf(db, by, report.groups);
  return {
    cacheShare: cacheShareOf(report.total),
    ...report,
    from: span.from?.toJSON() ?? null,
    to: span.to?.toJSON() ?? null,
    by,
    groups: report.groups.map(({ key, spend }) => ({ key, name: names.get(key) ?? key, spend })),
    caps: caps.filter((cap) => cap !== undefined).map(viewCap),
    allowances,
  };
}

function spanFor({ period, from, to }: Pick<z.output<typeof question>, 'period' | 'from' | 'to'>): Span {
  if (!from && !to) return spanOf(period, new Date());
  if (period !== 'total') throw new Refusal('invalid', 'Give either a period or a range of days.');
  if (from && to && from > to)
    throw new Refusal('invalid', `The range ends (${to}) before it starts (${from}). Swap the two.`);
  return { from: from ? startOfDay(from) : null, to: to ? midnight(startOfDay(to), 1) : null };
}

async function namesOf(db: Db, by: Grouping, groups: { key: string | null }[]): Promise<Map<string | null, string>> {
  if (by !== 'job' && by !== 'project') return new Map();
  const [table, name] = by === 'job' ? [jobs, jobs.title] : [projects, projects.path];
  const keys = groups.map(({ key }) => key);
  const rows = await db
    .select({ id: table.id, name })
    .from(table)
    .where(sql`${table.id} = any(${sql.param(keys)}::text[])`);
  return new Map(rows.map((row) => [row.id, row.name]));
}
