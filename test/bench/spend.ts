import { GROUPINGS } from '../../src/core/spend/groupings.ts';
import { alternate, report, timed } from './report.ts';

const RUNS = 100_000;

/** A year of runs, three to a job, in ten projects. Every fifth has used a second model. */
export async function benchSpend(box) {
  await box.query(`
    insert into ledger (job_id, run_id, project_id, engine, feature, tier, agent, model, input_tokens, output_tokens,
      cache_read_tokens, cache_write_tokens, usd, is_estimate, is_final, at)
    select 'j' || n / 3, 'r' || n, 'p' || n / 3 % 10, 'engine' || n / 3 % 4, (array['plan', 'work', 'fix'])[n % 3 + 1],
      (array['complex', 'medium', 'medium'])[n % 3 + 1], 'agent' || n / 3 % 5, 'model' || (n / 3 % 4 + extra * 4),
      n % 9000, n % 700, n % 90000, n % 4000, round(random()::numeric, 6), n / 3 % 4 = 1, true,
      now() - n * interval '365 days' / ${RUNS}
    from generate_series(1, ${RUNS}) as n, generate_series(0, 1) as extra where extra = 0 or n % 5 = 0;
    analyze ledger`);
  const scan = () => timed(() => box.query('select model, sum(usd) from ledger group by model'));
  // A range is added up row by row, where a report over all time would read the standing sums.
  const from = '2020-01-01';
  for (const by of GROUPINGS) {
    const [floor, ms] = await alternate(11, scan, () =>
      timed(() => box.api.call('spend.report', { by, from, limit: 20 })),
    );
    report(`report by ${by}, 100,000 runs`, ms, ' ms', { atMost: 200 }, `${(ms / floor).toFixed(1)}× one bare sum`);
  }
}
