import type { Output } from '../../../../src/clients/shared/client.ts';
import { describeStep, railsOf } from '../../../../src/clients/shared/graph.ts';
import { cost } from '../../../../src/lib/text/quantities.ts';
import { oneLine } from '../../../../src/lib/text/visible.ts';
import { pickFrom } from '../../dialogs/picker.ts';
import { prompt } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { type Live, liveCall } from '../../live.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { Pager } from '../../parts/pager.ts';
import { ageOf, drawMark, drawState } from '../../parts/states.ts';
import { heading, notice, table } from '../../text/layout.ts';
import { clip, type Line, type Size, span } from '../../text/line.ts';
import { markdown } from '../../text/markdown.ts';
import type { Action, Ui } from '../../ui.ts';
import type { JobTab } from './tab.ts';

const LONGEST_MESSAGE = 5000;

type Room = Output<'crew.room'>;

/** A job's graph, its members and what they have said, latest first. */
export class RoomTab implements JobTab {
  private readonly ui: Ui;
  private readonly id: string;
  private readonly room: Live<Room>;
  private readonly pager = new Pager();
  private readonly layOut = memoizeLast(drawRoom);

  constructor(ui: Ui, id: string) {
    this.ui = ui;
    this.id = id;
    const isOwn = (jobId: string | null) =>
      jobId === id || Boolean(this.room.value?.members.some((one) => one.id === jobId));
    this.room = liveCall(ui, 'crew.room', { id }, ({ jobId, type }) => isOwn(jobId) && /^job\.|^usage$/.test(type));
  }

  draw(size: Size): Line[] {
    const room = this.room.get();
    return room ? this.pager.draw(this.layOut(this.id, room, size.width), size) : notice(this.room.fault ?? '', size);
  }

  position(): Line {
    return this.pager.position();
  }

  actions(): Action[] {
    const { ui, id } = this;
    const { members = [], steps = [] } = this.room.value ?? {};
    const open = () =>
      pickFrom(ui, 'Open the transcript of', members, (one) => ({
        label: one.name,
        note: one.state,
        run: () => ui.go.job(one.id),
      }));
    const spawn = () =>
      prompt(ui, {
        title: 'Add a member with the role',
        purpose: `member of ${id}`,
        submit: (role) => ui.call('teams.spawn', { id, role, env: ui.host.env }),
      });
    return [
      ...this.pager.motions(),
      { keys: KEYS.open, label: 'Open a member', hint: 'member', run: open },
      ...(steps.length > 0 ? [] : [{ keys: KEYS.add, label: 'Add a member', run: spawn }]),
    ];
  }
}

function drawRoom(id: string, { name, pattern, steps, members, messages }: Room, width: number): Line[] {
  const graph = railsOf(steps).map(({ step, before, after }) => {
    const note = [describeStep(step), step.pick && `number ${step.pick} was picked`].filter(Boolean).join(', ');
    return clip(
      [
        span(before, 'faint'),
        drawMark(step.state),
        span(after, 'faint'),
        span(step.id, step.state === 'backlog' ? 'faint' : 'strong'),
        span(`  ${note}`, 'faint'),
      ],
      width,
    );
  });
  const roster = members.map(({ name, isLeader, role, engine, state, reason, assignment, spend }) => [
    [span(oneLine([name, isLeader && '(leads)', role !== name && role].filter(Boolean).join(' ')), 'strong')],
    state === 'backlog' ? [span('idle', 'faint')] : [drawState(state)].flat(),
    [span(engine ?? '', 'faint')],
    [span(engine && state !== 'backlog' ? cost(spend) : '')],
    clip([span(oneLine((state !== 'done' && reason) || assignment || ''), 'faint')], Math.floor(width * 0.4)),
  ]);
  const said = messages
    .toReversed()
    .flatMap(({ from, to, kind, text, isWaiting, at }) => [
      heading(
        width,
        [span(`${from} → ${to ?? 'all'}`, 'review')],
        [span(`${kind}${isWaiting ? ', not read yet' : ''} · ${ageOf(at)}`, 'faint')],
      ),
      ...markdown(text.slice(0, LONGEST_MESSAGE), width),
      ...(text.length > LONGEST_MESSAGE ? [[span(`Cut here. For all of it: muxcrew team room ${id}`, 'faint')]] : []),
    ]);
  return [
    heading(width, [span(name, 'accent')], [span(pattern, 'faint')]),
    ...(graph.length > 0 ? [...graph, []] : []),
    ...table(roster, width),
    [],
    ...said,
  ];
}
