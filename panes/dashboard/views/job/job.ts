import { describeHostFault, describePlace } from '../../../../src/clients/shared/hosts.ts';
import { cost } from '../../../../src/lib/text/quantities.ts';
import { drawNamedTabs } from '../../chrome/header.ts';
import { showDecisionOf } from '../../decisions/dialog.ts';
import { nameOfKind } from '../../decisions/names.ts';
import { jobActions } from '../../jobs/actions.ts';
import { Conversation, followJob } from '../../jobs/conversation.ts';
import { KEYS } from '../../keys.ts';
import type { Live } from '../../live.ts';
import { cycle, sideways } from '../../parts/navigation.ts';
import { drawActivity } from '../../parts/states.ts';
import { box, inside, notice } from '../../text/layout.ts';
import { gap, join, type Line, type Size, span, spread } from '../../text/line.ts';
import { paragraphs } from '../../text/wrap.ts';
import type { Action, Job, Ui, View } from '../../ui.ts';
import { ChecksTab } from './checks.ts';
import { DiffTab } from './diff.ts';
import { FilesTab } from './files.ts';
import { drawComments, drawPlan, drawRuns, PageTab } from './pages.ts';
import { RoomTab } from './room.ts';
import type { JobTab } from './tab.ts';

const MOST_FAULT_LINES = 3;

const TABS: Record<string, (ui: Ui, id: string, job: Live<Job>) => JobTab> = {
  transcript: (ui, id, job) => new Conversation(ui, id, job),
  team: (ui, id) => new RoomTab(ui, id),
  diff: (ui, id, job) => new DiffTab(ui, id, job),
  plan: (ui, _, job) => new PageTab(ui, job, drawPlan),
  check: (ui, id) => new ChecksTab(ui, id),
  runs: (ui, _, job) => new PageTab(ui, job, drawRuns),
  comments: (ui, _, job) => new PageTab(ui, job, drawComments),
  files: (ui, id) => new FilesTab(ui, id),
};

/** One job, with a tab for each thing to know about it. */
export class JobView implements View {
  private readonly ui: Ui;
  private readonly id: string;
  private readonly job: Live<Job>;
  private readonly tabs = new Map<string, JobTab>();
  private name: string;

  constructor(ui: Ui, id: string, name = 'transcript') {
    this.ui = ui;
    this.id = id;
    this.name = name;
    this.job = followJob(ui, id);
  }

  get type() {
    return this.tab.type;
  }

  draw({ width, height }: Size): Line[] {
    const job = this.job.get();
    if (this.job.fault) return notice(this.job.fault, { width, height });
    if (!job && this.job.isUnanswered) return notice('The daemon is away. U starts it.', { width, height });
    const fault = job?.hostFault
      ? paragraphs(describeHostFault(job.hostFault), width - 2, 'bad')
          .slice(0, MOST_FAULT_LINES)
          .map((line) => [gap(1), ...line])
      : [];
    const size = { width, height: height - 1 - fault.length };
    const tabs = drawNamedTabs(this.names, this.name, (name) => this.open(name));
    const content = this.tab.draw(inside(size));
    const asked = this.name === 'transcript' ? undefined : job?.decisions[0];
    const foot = join(
      [this.tab.position?.(), asked && span(` ${nameOfKind(asked)}: ${KEYS.answer} answers `, 'urgent')],
      gap(2),
    );
    return [job ? this.drawTitle(job, width) : [], ...fault, ...box(content, size, { title: tabs, foot })];
  }

  actions(): Action[] {
    const { tab } = this;
    if (tab.type) return tab.actions();
    const job = this.job.value;
    return [
      ...sideways((step) => this.open(cycle(this.names, this.name, step)), 'tab', 'next tab'),
      ...tab.actions(),
      { keys: KEYS.diff, label: 'Read its diff', run: () => this.open('diff') },
      ...(job?.decisions.length
        ? [{ keys: KEYS.answer, label: 'Answer what it asks', run: () => showDecisionOf(this.ui, job.id) }]
        : []),
      ...(job ? jobActions(this.ui, job) : []),
    ];
  }

  private get names(): string[] {
    return Object.keys(TABS).filter((name) => name !== 'team' || this.job.value?.crew);
  }

  private get tab(): JobTab {
    const tab = this.tabs.get(this.name) ?? (TABS[this.name]?.(this.ui, this.id, this.job) as JobTab);
    this.tabs.set(this.name, tab);
    return tab;
  }

  private open(name: string): void {
    this.name = name;
  }

  private drawTitle(job: Job, width: number): Line {
    const place = describePlace(job.host);
    const status = join([
      drawActivity(job.state),
      span(job.engine, 'faint'),
      place && span(place, 'code'),
      span(cost(job.spend)),
    ]);
    return spread([span(` ${job.id} `, 'faint'), span(job.title, 'strong')], [...status, gap(1)], width);
  }
}
