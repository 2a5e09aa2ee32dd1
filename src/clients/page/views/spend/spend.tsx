import { ChartColumn } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import { describeCapUsage } from '../../../../core/spend/cap-usage.ts';
import { GROUPINGS, type Grouping } from '../../../../core/spend/groupings.ts';
import { cost } from '../../../../lib/text/quantities.ts';
import { PERIODS, type Period } from '../../../../lib/time/periods.ts';
import { describeAllowance, describeSources, nameOfGroup, restOf, tokens } from '../../../shared/phrases.ts';
import type { Output } from '../../data/api.ts';
import { ofType } from '../../data/live.ts';
import { useParameter } from '../../data/url.ts';
import { capitalized, wordFor } from '../../data/words.ts';
import { Empty, Facts, Loaded, Section, View } from '../../parts/basics.tsx';
import { Choice, useProject } from '../../parts/fields.tsx';
import { ShowMore, useLiveRows } from '../../parts/show-more.tsx';
import { DayChart } from './chart.tsx';

export function Spend() {
  const { folder, picker } = useProject('all');
  const [period = 'month', setPeriod] = useParameter<Period>('period');
  const [by = 'job', setBy] = useParameter<Grouping>('by');
  const live = useLiveRows('spend.report', { folder, period, by }, { first: 30 }, ofType(/^usage|^config/));
  return (
    <View title="Spend">
      <div className="options">
        <div className="whole">{picker}</div>
        <Choice label="Period" options={PERIODS} show={wordFor} value={period} onValue={setPeriod} />
        <Choice label="Split by" options={GROUPINGS} show={wordFor} value={by} onValue={setBy} />
      </div>
      <Loaded from={live}>
        {(report) => (
          <Report report={report}>
            <ShowMore {...live} count={report.groupCount} />
          </Report>
        )}
      </Loaded>
    </View>
  );
}

function Report({ report, children }: { report: Output<'spend.report'>; children: ReactNode }) {
  const { total, cacheShare, caps, allowances, groups, by } = report;
  const days = useMemo(() => report.days.map(({ day, spend }) => ({ day, usd: spend.usd ?? 0 })), [report]);
  const highestCost = groups[0]?.spend.usd;
  const rest = restOf(report);
  const facts = {
    Cached: cacheShare !== null && `${Math.floor(cacheShare * 100)}% of input`,
    Tokens: tokens(total),
    Caps: caps.map(describeCapUsage).join('\n'),
    Allowances: allowances.map(describeAllowance).join('\n'),
  };
  return (
    <>
      <div className="card">
        <p>
          <strong className="figure">{cost(total)}</strong>
          <span className="faint">{describeSources(total)}</span>
        </p>
        {days.length > 1 && <DayChart days={days} />}
      </div>
      <Facts facts={facts} />
      <Section title={`By ${by}`}>
        {groups.length === 0 && (
          <Empty icon={ChartColumn} title="Nothing was spent.">
            Try a longer period, or another project.
          </Empty>
        )}
        {groups.map((group) => (
          <div key={group.key} className="card item">
            <span className="spread">
              {by === 'job' ? (
                <Link href={`/jobs/${group.key}`}>{group.name}</Link>
              ) : (
                <span>{nameOfGroup(report, group)}</span>
              )}
              <strong>{cost(group.spend)}</strong>
            </span>
            <progress aria-hidden value={group.spend.usd ?? 0} max={highestCost || 1} />
          </div>
        ))}
        {rest && (
          <div className="card item">
            <span className="spread">
              <span>{capitalized(rest.name)}</span>
              <strong>{cost(rest.spend)}</strong>
            </span>
          </div>
        )}
        {children}
        <p className="faint">~ holds an estimate, and + is a lower bound.</p>
      </Section>
    </>
  );
}
