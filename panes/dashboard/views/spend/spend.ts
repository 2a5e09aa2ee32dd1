import { GROUPINGS, type Grouping } from '../../../../src/core/spend/groupings.ts';
import { PERIODS, type Period } from '../../../../src/lib/time/periods.ts';
import { drawNamedTabs, drawTabs } from '../../chrome/header.ts';
import { KEYS } from '../../keys.ts';
import { Live } from '../../live.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { clamp, cycle, sideways } from '../../parts/navigation.ts';
import { Pager } from '../../parts/pager.ts';
import { box, inside, notice } from '../../text/layout.ts';
import { type Line, type Size, span, textOf } from '../../text/line.ts';
import type { Action, Ui, View } from '../../ui.ts';
import { drawDays } from './chart.ts';
import { drawGroups, drawSummary, type Report } from './report.ts';

const FIRST_GROUPS = 100;
const PERIOD_NAMES: Record<Period, string> = {
  day: 'today',
  week: 'this week',
  month: 'this month',
  total: 'all time',
};

export class SpendView implements View {
  private readonly ui: Ui;
  private readonly report: Live<Report>;
  private readonly pager = new Pager();
  private readonly groupsOf = memoizeLast(drawGroups);
  private question: { period: Period; by: Grouping; limit: number } = {
    period: 'month',
    by: 'job',
    limit: FIRST_GROUPS,
  };
  private rows: Line[] = [];

  constructor(ui: Ui) {
    this.ui = ui;
    const load = () => ui.call('spend.report', { folder: ui.folder, ...this.question });
    this.report = new Live(ui, load, ({ type }) => /^(usage|allowance|run\.ended|config\.changed)$/.test(type));
  }

  draw({ width, height }: Size): Line[] {
    const report = this.report.get();
    if (!report || this.report.fault) return notice(this.report.fault ?? '', { width, height });
    const { period, by } = this.question;
    const room = inside({ width, height }).width;
    const summary = drawSummary(report, room);
    const days = report.days.map(({ day, spend }) => ({ day, usd: spend.usd ?? 0 }));
    const chartHeight = clamp(Math.floor((height - summary.length - 4) * 0.45), 0, 14);
    const chart = days.length > 1 && chartHeight > 2 ? drawDays(days, { width: room, height: chartHeight }) : [];
    const topSize = { width, height: Math.min(summary.length + chart.length + 2, height - 4) };
    const periods = PERIODS.map((one) => ({
      name: PERIOD_NAMES[one],
      isShown: one === period,
      open: () => this.ask({ period: one }),
    }));
    const top = box([...summary, ...chart], topSize, { title: drawTabs(periods) });

    const size = { width, height: height - topSize.height };
    const groupings = drawNamedTabs(GROUPINGS, by, (one) => this.ask({ by: one }));
    this.rows = this.groupsOf(report, room);
    const rows = this.pager.draw(this.rows, inside(size));
    const legend = [report.total.estimatedUsd > 0 && '~ estimated', report.total.partial && '+ at least']
      .filter(Boolean)
      .join('  ');
    const below = this.pager.position();
    const foot = below.length > 0 || !legend ? below : [span(legend, 'faint')];
    return [...top, ...box(rows, size, { title: groupings, foot })];
  }

  actions(): Action[] {
    const { period, by, limit } = this.question;
    const hasMore = (this.report.value?.groupCount ?? 0) > limit;
    return [
      ...(hasMore
        ? [{ keys: KEYS.add, label: 'Show more rows', hint: 'more', run: () => this.ask({ limit: 2 * limit }) }]
        : []),
      {
        keys: KEYS.filter,
        label: 'Next period',
        hint: 'period',
        run: () => this.ask({ period: cycle(PERIODS, period, 1) }),
      },
      ...sideways((step) => this.ask({ by: cycle(GROUPINGS, by, step) }), 'grouping', 'group by'),
      ...this.pager.motions(),
      {
        keys: KEYS.copy,
        label: 'Copy the table',
        run: () => this.ui.copy(this.rows.map(textOf).join('\n'), 'the table'),
      },
    ];
  }

  private ask(change: Partial<SpendView['question']>): Promise<void> {
    this.question = { ...this.question, ...change };
    return this.report.reload();
  }
}
