import { describePlace } from '../../../src/clients/shared/hosts.ts';
import { gistOf } from '../../../src/core/decisions/card.ts';
import { firstLine } from '../../../src/lib/text/clip.ts';
import { nameOfKind, nameOfOwner } from '../decisions/names.ts';
import { CardSlot } from '../decisions/slot.ts';
import { attach } from '../jobs/attach.ts';
import { KEYS, type Key } from '../keys.ts';
import { liveCall } from '../live.ts';
import { List } from '../parts/list.ts';
import { sideways } from '../parts/navigation.ts';
import { ageOf } from '../parts/states.ts';
import { box, inside, notice } from '../text/layout.ts';
import { fit, gap, join, type Line, type Size, span, spread, widthOf } from '../text/line.ts';
import { listAndDetail } from '../text/split.ts';
import type { Action, Decision, Ui, View } from '../ui.ts';

const LIST_WIDTH = 80;
const WIDEST_PROJECT = 16;
const LEAST_TITLE_WIDTH = 24;

/** Everything that waits for the person, in every project. What holds up the most comes first. */
export class InboxView implements View {
  private readonly ui: Ui;
  private readonly inbox;
  private readonly list = new List<Decision>();
  private readonly slot: CardSlot;

  constructor(ui: Ui) {
    this.ui = ui;
    this.slot = new CardSlot(ui);
    this.inbox = liveCall(ui, 'inbox.list', {}, ({ type }) => /^(decision|job|review|queue)\./.test(type));
  }

  draw(size: Size): Line[] {
    const decisions = this.inbox.get()?.decisions;
    if (!decisions) return notice(this.inbox.fault ?? '', size);
    this.list.replace(decisions, ({ id }) => id);
    const { current } = this.list;
    const card = this.slot.show(current, decisions);
    if (!current || !card)
      return notice('Nothing waits for you. Requests, reviews and failures of every project show here.', size);

    const { list } = this;
    const about = {
      title: [span(nameOfOwner(current) || 'All projects', 'strong')],
      corner: [span(nameOfKind(current), 'warn')],
    };
    const names = decisions.map(({ projectName }) => widthOf([span(projectName ?? '')]));
    const projectWidth = Math.min(WIDEST_PROJECT, Math.max(...names));
    const kindWidth = 1 + Math.max(...decisions.map((decision) => nameOfKind(decision).length));
    return listAndDetail(
      size,
      decisions.length,
      (part) => list.drawBoxed(part, 'Inbox', (decision, width) => drawRow(decision, kindWidth, projectWidth, width)),
      (part) => box(card.draw(inside(part), !this.ui.hasDialog), part, { ...about, style: 'warn' }),
      LIST_WIDTH,
    );
  }

  actions(): Action[] {
    const { ui } = this;
    const { card } = this.slot;
    if (!card) return [];
    const { jobId, kind } = card.decision;
    const scroll = (keys: Key[], label: string, lines: number, hint?: string) => ({
      keys,
      label,
      hint,
      isMotion: true,
      run: () => card.pager.scroll(lines),
    });
    const ofJob = (id: string): Action[] => [
      { keys: KEYS.open, label: 'Open its job', hint: 'open job', run: () => ui.go.job(id) },
      {
        keys: KEYS.diff,
        label: 'Read its diff',
        hint: kind === 'merge' ? 'diff' : undefined,
        run: () => ui.go.job(id, 'diff'),
      },
      {
        keys: KEYS.enter,
        label: 'Attach to its window',
        hint: kind === 'permission' ? 'attach' : undefined,
        run: () => attach(ui, id),
      },
    ];
    return [
      ...card.actions(),
      scroll(
        KEYS.pageDown,
        'A page down in it',
        card.pager.page,
        card.pager.position().length > 0 ? 'read on' : undefined,
      ),
      scroll(KEYS.pageUp, 'A page up in it', -card.pager.page),
      ...this.list.motions(),
      ...(this.list.items.length > 1 ? sideways((step) => this.list.move(step), 'decision', 'next') : []),
      ...(jobId ? ofJob(jobId) : []),
      {
        keys: KEYS.copy,
        label: 'Copy its text',
        run: () => ui.copy(card.decision.body || card.decision.title, 'its text'),
      },
    ];
  }
}

function drawRow(decision: Decision, kindWidth: number, projectWidth: number, width: number): Line {
  const { projectName, jobTitle, holdsUp, createdAt } = decision;
  const gist = firstLine(
    gistOf(decision)
      .slice(0, 2 * width)
      .trim(),
  );
  const place = describePlace(decision.host);
  const about = [
    ...fit([span(nameOfKind(decision), decision.kind === 'failed' ? 'bad' : 'warn')], kindWidth),
    ...(projectWidth > 0 ? [...fit([span(projectName ?? '', 'code')], projectWidth), gap(2)] : []),
    ...join([place && span(place, 'code'), jobTitle && span(jobTitle), span(gist, jobTitle ? 'faint' : 'plain')]),
  ];
  // The card says what it holds up too, so in a narrow window the job's title comes first.
  const hasRoom = width - kindWidth - projectWidth - (holdsUp?.length ?? 0) >= LEAST_TITLE_WIDTH;
  return spread(about, join([hasRoom && holdsUp && span(holdsUp, 'faint'), span(ageOf(createdAt), 'faint')]), width);
}
