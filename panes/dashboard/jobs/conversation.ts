import { changesJob } from '../../../src/clients/shared/live.ts';
import type { DecisionCard } from '../decisions/card.ts';
import { showDecision } from '../decisions/dialog.ts';
import { nameOfKind } from '../decisions/names.ts';
import { CardSlot } from '../decisions/slot.ts';
import { KEYS } from '../keys.ts';
import { type Live, liveCall } from '../live.ts';
import { heading } from '../text/layout.ts';
import { type Line, type Size, span } from '../text/line.ts';
import { Transcript } from '../transcript/transcript.ts';
import type { Action, Job, Ui } from '../ui.ts';

const LEAST_TRANSCRIPT_LINES = 3;

export function followJob(ui: Ui, id: string): Live<Job> {
  return liveCall(ui, 'jobs.get', { id }, changesJob(id));
}

/** A job's transcript, with its open decision below, where it can be answered. */
export class Conversation {
  private readonly ui: Ui;
  private readonly job: Live<Job>;
  private readonly transcript: Transcript;
  private readonly slot: CardSlot;

  constructor(ui: Ui, id: string, job: Live<Job>) {
    this.ui = ui;
    this.slot = new CardSlot(ui);
    this.job = job;
    this.transcript = new Transcript(ui, id);
  }

  draw({ width, height }: Size, isFocused = true): Line[] {
    const open = this.job.get()?.decisions ?? [];
    // A chat's plan can wait for long, and must not hide what its agent asks meanwhile.
    const shown = this.slot.show(open.find(({ kind }) => kind !== 'plan') ?? open[0], open);
    const room = { width, height: height - 1 - LEAST_TRANSCRIPT_LINES };
    const preview = shown && { height: Math.ceil(height * 0.6), action: this.showWhole(shown) };
    const card = shown?.draw(room, isFocused && !this.ui.hasDialog, preview);
    const below =
      shown && card ? [heading(width, [span(` ${nameOfKind(shown.decision)} `, 'urgent')], [], 'warn'), ...card] : [];
    return [...this.transcript.draw({ width, height: Math.max(0, height - below.length) }), ...below];
  }

  position(): Line {
    return this.transcript.position();
  }

  actions(): Action[] {
    return [...this.answers(), ...this.transcript.actions()];
  }

  answers(): Action[] {
    const { card } = this.slot;
    if (!card) return [];
    const whole = this.showWhole(card);
    // A message is written in the job's composer, which takes attachments and commands too.
    const own = card.actions().filter(({ keys }) => !keys.some((key) => KEYS.message.includes(key)));
    // Nothing is answered from a part of it: its keys first show the whole.
    return [...own.map((action) => (card.isPreview ? { ...action, run: whole.run } : action)), whole];
  }

  private showWhole({ decision }: DecisionCard): Action {
    const run = () => showDecision(this.ui, decision, this.job.value?.title ?? '');
    return { keys: KEYS.answer, label: 'Read it all, and answer', run };
  }
}
