import { extraFacts } from '../../../../src/clients/shared/job-extras.ts';
import { describeModels, describeSources, describeTier, tokens } from '../../../../src/clients/shared/phrases.ts';
import { describeCapUsage, isNear } from '../../../../src/core/spend/cap-usage.ts';
import { shorten } from '../../../../src/lib/text/clip.ts';
import { printable } from '../../../../src/lib/text/printable.ts';
import { compact, cost, describeSize, duration } from '../../../../src/lib/text/quantities.ts';
import { KEYS } from '../../keys.ts';
import type { Live } from '../../live.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { Pager } from '../../parts/pager.ts';
import { ageOf } from '../../parts/states.ts';
import { facts, heading, table } from '../../text/layout.ts';
import { type Line, type Size, span, textOf } from '../../text/line.ts';
import { markdown } from '../../text/markdown.ts';
import { paragraphs } from '../../text/wrap.ts';
import type { Action, Job, Ui } from '../../ui.ts';
import type { JobTab } from './tab.ts';

/** A brief can be a megabyte, and this page is laid out whole. */
const LONGEST_BRIEF = 20_000;

/** Those whose names are no plain words. */
const PURPOSES: Record<string, string> = {
  'base-check': 'check of the base',
  'merge-check': 'check of the merge',
};

/** A tab that is only something to read about a job. */
export class PageTab implements JobTab {
  private readonly ui: Ui;
  private readonly job: Live<Job>;
  private readonly layOut: (job: Job, width: number) => Line[];
  private readonly pager = new Pager();
  private lines: Line[] = [];

  constructor(ui: Ui, job: Live<Job>, layOut: (job: Job, width: number) => Line[]) {
    this.ui = ui;
    this.job = job;
    this.layOut = memoizeLast(layOut);
  }

  draw(size: Size): Line[] {
    const job = this.job.get();
    this.lines = job ? this.layOut(job, size.width) : [];
    return this.pager.draw(this.lines, size);
  }

  position(): Line {
    return this.pager.position();
  }

  actions(): Action[] {
    const copy = () => this.ui.copy(this.lines.map(textOf).join('\n'), 'this page');
    return [...this.pager.motions(), { keys: KEYS.copy, label: 'Copy this page', run: copy }];
  }
}

/** The plan that waits, then the earlier ones, latest first, then the brief. */
export function drawPlan({ plans, decisions, brief }: Job, width: number): Line[] {
  const waiting = decisions.find(({ kind }) => kind === 'plan');
  const section = (title: string, text: string) => [
    heading(width, [span(title, 'accent')]),
    ...markdown(printable(text).trim(), width),
    [],
  ];
  const versions = plans.map(({ text, by, approved }, index) =>
    waiting && index === plans.length - 1 && text === waiting.body
      ? []
      : section(
          `Version ${index + 1}, by ${by === 'person' ? 'you' : 'the agent'}${approved ? ', approved' : ''}`,
          text,
        ),
  );
  return [
    ...(waiting ? section('Waiting for your review', waiting.body) : []),
    ...versions.reverse().flat(),
    ...(waiting || plans.length > 0 ? [] : [...paragraphs('This job has no plan.', width, 'faint'), []]),
    ...section('Brief', shorten(brief, LONGEST_BRIEF)),
  ];
}

export function drawComments({ comments, replying }: Job, width: number): Line[] {
  if (comments.length === 0)
    return paragraphs(
      'No comments yet. Press # to write one; @name in it has that agent read the code and reply.',
      width,
      'faint',
    );
  const working = replying.flatMap(({ agent }) => [
    ...paragraphs(`@${agent} is working on a reply…`, width, 'faint'),
    [],
  ]);
  const said = comments
    .toReversed()
    .flatMap(({ author, by, text, createdAt }) => [
      heading(
        width,
        [span(by === 'agent' ? `@${author}` : author, by === 'person' ? 'accent' : 'review')],
        [span(ageOf(createdAt), 'faint')],
      ),
      ...markdown(text, width),
      [],
    ]);
  return [...working, ...said];
}

export function drawRuns(job: Job, width: number): Line[] {
  const { spend, caps, check } = job;
  const about = facts(
    [
      ['reason', job.reason && printable(job.reason), 'warn'],
      ...extraFacts(job),
      ['cost', `${cost(spend)} (${describeSources(spend)})`],
      ['tokens', tokens(spend)],
      [
        'models',
        describeModels(job)
          .map(({ used, beside }) => `${used} (${beside})`)
          .join('\n'),
      ],
      ['caps', caps.map(describeCapUsage).join('\n'), caps.some(isNear) ? 'warn' : 'plain'],
      ['skills', job.skills.join(', ')],
      ['attached', job.attachments.map(({ path }) => path).join('\n')],
      ['agent', [job.agent && `@${job.agent}`, job.engine, job.model, job.mode].filter(Boolean).join(' · ')],
      ['tier', describeTier(job)],
      ['branch', job.branch && `${job.branch}, for ${job.base}`],
      ['worktree', job.cleanup !== 'removed' && job.worktree],
      ['kept as', job.recoveryRef],
      ['changes', job.diffSize && describeSize(job.diffSize)],
      ['check', `${job.checkCommand ?? 'none'}${check ? (check.passed ? ': passed' : ': failed') : ''}`],
    ],
    width,
  );
  const titles = ['AGENT', 'RUN', 'OUTCOME', 'TOOK', 'OUT', 'COST'].map((title) => [span(title, 'faint')]);
  const rows = job.runs.map(({ purpose, state, outcome, engine, model, spend, createdAt, endedAt }) =>
    [
      [engine ?? '–', model].filter(Boolean).join(' · '),
      PURPOSES[purpose] ?? purpose,
      outcome ?? state,
      endedAt ? duration(Date.parse(endedAt) - Date.parse(createdAt)) : '',
      engine ? compact(spend.outputTokens) : '',
      engine ? cost(spend) : '',
    ].map((text) => [span(text)]),
  );
  return [...(rows.length > 0 ? [...table([titles, ...rows], width), []] : []), ...about];
}
