import { sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Db } from '../../system/db/store.ts';
import type { AppView } from '../manifest.ts';
import { conditionFor } from './filter.ts';
import type { ModelTable } from './model-table.ts';

const MOST_POINTS = 100;

const MEASURES = {
  count: sql`count(amount)`,
  sum: sql`coalesce(sum(amount), 0)`,
  avg: sql`trim_scale(round(avg(amount), 6))`,
  min: sql`min(amount)`,
  max: sql`max(amount)`,
};

export const pointView = z.object({
  label: z.string(),
  value: z.string().describe('Empty for the average, least or greatest of no values'),
  groups: z.int().optional().describe('Only on the point that stands for the rest: how many groups it holds'),
});
export type Point = z.infer<typeof pointView>;

/**
 * A sequence keeps its latest groups, and categories those furthest from zero. The rest are one point, which is
 * measured over their rows, since an average of averages would be wrong.
 */
export async function pointsOf(
  db: Db,
  table: ModelTable,
  { groupBy, measure, of = 'id' }: Extract<AppView, { kind: 'chart' }>,
  where?: string[],
): Promise<Point[]> {
  const group = table.field(groupBy);
  const [target, total] = [table.targetOf(group), MEASURES[measure]];
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const key =
    group.type === 'datetime' ? sql`(${table.read(group)} at time zone ${timeZone})::date` : table.read(group);
  const isSequence = ['date', 'datetime', 'int', 'decimal'].includes(group.type);
  const [rank, order] = isSequence
    ? [sql`"key:" desc nulls first`, sql`"key:" nulls first`]
    : [sql`abs(${total}) desc nulls last, "key:"`, sql`total desc nulls last, label`];
  // No field has a colon in its name, so none can be mistaken for the key.
  const label = target ? sql`(select ${target.label} from ${target.sql} where id = "key:")` : sql`"key:"::text`;
  const found = await db.execute<{ label: string | null; value: string | null; groups: string }>(sql`
    with given as (
      select ${key} as "key:", ${table.read(table.field(of))} as amount
      from ${table.sql} where ${conditionFor(table, { where })}
    ), ranked as (
      select "key:", ${total} as total, row_number() over (order by ${rank}) as place, count(*) over () as groups
      from given group by 1
    ), kept as (
      select * from ranked where place < ${MOST_POINTS} or groups = ${MOST_POINTS}
    )
    select label, total::text as value, groups from (
      select ${label} as label, "key:", total, 1 as groups from kept
      union all
      select null, null, ${total}, (select count(*) from ranked) - (select count(*) from kept) from given
      where case when "key:" is null then not exists (select from kept where "key:" is null)
        else "key:" not in (select "key:" from kept where "key:" is not null) end
    ) as points where groups > 0 order by groups ${isSequence ? sql`desc` : sql`asc`}, ${order}`);
  return found.map(({ label, value, groups }) =>
    Number(groups) > 1
      ? { label: `(${groups} ${isSequence ? 'earlier' : 'others'})`, value: value ?? '', groups: Number(groups) }
      : { label: label ?? '(none)', value: value ?? '' },
  );
}
