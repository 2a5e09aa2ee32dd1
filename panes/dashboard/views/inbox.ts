import { gistOf } from '../../../src/core/decisions/card.ts';
import { CardSlot } from '../decisions/slot.ts';
import { attach } from '../jobs/attach.ts';
import { KEYS, type Key } from '../keys.ts';
import { liveCall } from '../live.ts';
import { List } from '../parts/list.ts';
import { ageOf } from '../parts/states.ts';
import { box, inside, notice } from '../text/layout.ts';
import { type Line, type Size, span, spread } from '../text/line.ts';
import { listAndDetail } from '../text/split.ts';
import type { Action, Decision, Ui, View } from '../ui.ts';

type Waiting = Decision & { jobTitle: string | null };

/** Everything that waits for the person, in every project, oldest first. */
export class InboxView implements View {
  private readonly ui: Ui;
  private readonly inbox;
  private readonly list = new List<Waiting>();
  private readonly slot: CardSlot;

  constructor(ui: Ui) {
    this.ui = ui;
    this.slot = new CardSlot(ui);
    this.inbox = liveCall(ui, 'inbox.list', {}, ({ type }) => /^(decision|job|review)\./.test(type));
  }

  draw(size: Size): Line[] {
    const decisions = this.inbox.get()?.decisions;
    if (!decisions) return notice(this.inbox.fault ?? '', size);
    this.list.replace(decisions, ({ id }) => id);
    const { current } = this.list;
    const card = this.slot.show(current, decisions);
    if (!current || !card) return notice('Nothing waits for you.', size);

    const { list } = this;
    const about = {
      title: [span(current.jobTitle ?? current.kind, 'strong')],
      corner: [span(current.jobId ?? '', 'faint')],
    };
    return listAndDetail(
      size,
      decisions.length,
      (part) => list.drawBoxed(part, 'Inbox', drawRow),
      (part) => box(card.draw(inside(part), !this.ui.hasDialog), part, { ...about, style: 'warn' }),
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
      ...(jobId ? ofJob(jobId) : []),
      { keys: KEYS.copy, label: 'Copy its text', run: () => ui.copy(card.decision.body, 'its text') },
    ];
  }
}

function drawRow(decision: Waiting, width: number): Line {
  const gist = gistOf(decision)
    .slice(0, 2 * width)
    .trim();
  const about = decision.kind === 'permission' || decision.kind === 'question' ? gist : (decision.jobTitle ?? gist);
  return spread(
    [span(decision.kind.padEnd(11), 'warn'), span(about)],
    [span(ageOf(decision.createdAt), 'faint')],
    width,
  );
}
