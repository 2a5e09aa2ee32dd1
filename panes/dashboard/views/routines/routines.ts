import { basename } from 'node:path';
import type { Output, StreamedEvent } from '../../../../src/clients/shared/client.ts';
import { describeActions, describeRoutine, timeIn } from '../../../../src/clients/shared/phrases.ts';
import { confirm } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { type Live, liveCall } from '../../live.ts';
import { List } from '../../parts/list.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { Pager } from '../../parts/pager.ts';
import { box, facts, heading, inside, notice } from '../../text/layout.ts';
import { fit, join, type Line, type Size, span, spread } from '../../text/line.ts';
import { markdown } from '../../text/markdown.ts';
import { listAndDetail } from '../../text/split.ts';
import { hang, paragraphs } from '../../text/wrap.ts';
import { type Action, available, type Ui, type View } from '../../ui.ts';
import { addRoutine, editRoutine, type Routine } from './forms.ts';

type Firing = Output<'routines.run'>;

const HOW_TO_ADD = 'Press + to put a chat, research, a task, a watch on a page or a project manager on a schedule.';
const isChange = ({ type }: StreamedEvent) => type.startsWith('routine.') || type === 'job.state';
const keyOf = ({ project, name }: Routine) => `${project} ${name}`;

export class RoutinesView implements View {
  private readonly ui: Ui;
  private readonly routines: Live<Routine[]>;
  private readonly list = new List<Routine>();
  private readonly linesOf = memoizeLast(drawDetails);
  private readonly detailsOf = memoizeLast((folder: string, name: string) => ({
    history: liveCall(this.ui, 'routines.history', { folder, name, limit: 1000 }, isChange),
    pager: new Pager(),
  }));

  constructor(ui: Ui) {
    this.ui = ui;
    this.routines = liveCall(ui, 'routines.list', { folder: ui.folder, all: ui.folder === undefined }, isChange);
  }

  draw(size: Size): Line[] {
    const { list } = this;
    const routines = this.routines.get();
    list.replace(routines ?? [], keyOf);
    const { current } = list;
    const none = `No routines yet${this.ui.folder ? ' in this project' : ''}. ${HOW_TO_ADD}`;
    if (!current) return notice(this.routines.fault ?? (routines ? none : ''), size);
    const { history, pager } = this.detailsOf(current.project, current.name);
    const about = { title: [span(current.name, 'strong')], corner: [span(basename(current.project), 'faint')] };
    return listAndDetail(
      size,
      list.items.length,
      (part) => list.drawBoxed(part, 'Routines', drawRow),
      (part) =>
        box(pager.draw(this.linesOf(current, history.get(), inside(part).width), inside(part)), part, {
          ...about,
          foot: pager.position(),
        }),
    );
  }

  private async select(routine: Routine): Promise<void> {
    await this.routines.reload();
    this.list.select(this.routines.value ?? [], (one) => keyOf(one) === keyOf(routine));
  }

  actions(): Action[] {
    const { ui, list } = this;
    const add = {
      keys: KEYS.add,
      label: 'Add a routine',
      hint: 'new',
      run: () => addRoutine(ui, (routine) => this.select(routine)),
    };
    const routine = list.current;
    if (!routine) return [add];
    const which = { folder: routine.project, name: routine.name };
    const { history, pager } = this.detailsOf(which.folder, which.name);
    const jobId = history.value?.find((firing) => firing.jobId)?.jobId;
    const { isPaused } = routine;
    const remove = () =>
      confirm(ui, `Remove ${which.name}?`, 'Its history goes with it. Its jobs and threads stay.', () =>
        ui.call('routines.remove', which),
      );
    return available([
      ...pager.pageKeys(),
      ...list.motions(),
      add,
      { keys: KEYS.start, label: 'Fire it now', hint: 'run now', run: () => ui.call('routines.run', which) },
      {
        keys: KEYS.pause,
        label: isPaused ? 'Resume it' : 'Pause it',
        hint: isPaused ? 'resume' : 'pause',
        run: () => ui.call('routines.pause', { ...which, isPaused: !isPaused }),
      },
      { keys: KEYS.edit, label: 'Edit it', hint: 'edit', run: () => editRoutine(ui, routine) },
      jobId && {
        keys: [...KEYS.open, ...KEYS.enter],
        label: 'Open its latest run',
        hint: 'open',
        run: () => ui.go.job(jobId),
      },
      { keys: KEYS.remove, label: 'Remove it', hint: 'remove', run: remove },
    ]);
  }
}

function drawRow({ name, kind, zone, nextAt, last }: Routine, width: number): Line {
  const next = nextAt ? span(timeIn(zone, nextAt), 'faint') : span('paused', 'warn');
  return spread(
    [
      ...fit([span(name, 'strong')], 16),
      span(` ${kind.padEnd(9)}`),
      span(last?.outcome ?? '', last?.outcome === 'failed' ? 'bad' : 'faint'),
    ],
    [next],
    width,
  );
}

function drawDetails(routine: Routine, history: Firing[] | undefined, width: number): Line[] {
  const { prompt, url, agent, maxStarts, zone } = routine;
  const about = facts(
    [
      ['when', describeRoutine(routine)],
      ['page', url],
      ['agent', agent],
      ['starts', maxStarts !== null && `up to ${maxStarts} a pass`],
      ['prompt', prompt.trim().slice(0, 300)],
    ],
    width,
  );
  const firings = history?.flatMap((firing) => [
    [],
    heading(
      width,
      join([
        span(timeIn(zone, firing.dueAt), 'accent'),
        span(firing.outcome, firing.outcome === 'failed' ? 'bad' : 'plain'),
      ]),
      [span(firing.cause === 'hand' ? 'by hand' : firing.cause, 'faint')],
    ),
    ...(firing.reason ? paragraphs(firing.reason, width, 'warn') : []),
    ...describeActions(firing).flatMap((action) => hang(paragraphs(action, width - 2, 'code'), [span('· ', 'code')])),
    ...(firing.report ? markdown(firing.report, width) : []),
  ]);
  return [...about, ...(firings ?? [])];
}
