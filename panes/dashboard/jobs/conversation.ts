import { changesOverview } from '../../../src/clients/shared/live.ts';
import { TRANSCRIPT_TYPES } from '../../../src/clients/shared/transcript.ts';
import { showDecision } from '../decisions/dialog.ts';
import { CardSlot } from '../decisions/slot.ts';
import { type Live, liveCall } from '../live.ts';
import { heading } from '../text/layout.ts';
import { type Line, type Size, span } from '../text/line.ts';
import { Transcript } from '../transcript/transcript.ts';
import type { Action, Job, Ui } from '../ui.ts';

export function followJob(ui: Ui, id: string): Live<Job> {
  return liveCall(ui, 'jobs.get', { id }, (event) => event.jobId === id && changesOverview(event));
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
    this.transcript = new Transcript(ui, id, TRANSCRIPT_TYPES, 'Nothing has been said yet.');
  }

  draw({ width, height }: Size, isFocused = true): Line[] {
    const open = this.job.get()?.decisions ?? [];
    // A chat's plan can wait for long, and must not hide what its agent asks meanwhile.
    const shown = this.slot.show(open.find(({ kind }) => kind !== 'plan') ?? open[0], open);
    const card = shown?.draw({ width, height: Math.max(4, Math.ceil(height * 0.6)) }, isFocused && !this.ui.hasDialog);
    const below = card ? [heading(width, [span(shown?.decision.kind ?? '', 'urgent')], [], 'warn'), ...card] : [];
    return [...this.transcript.draw({ width, height: Math.max(0, height - below.length) }), ...below];
  }

  position(): Line {
    return this.transcript.position();
  }

  actions(): Action[] {
    return [...this.answers(), ...this.transcript.actions()];
  }

  answers(): Action[] {
    const { ui } = this;
    const { card } = this.slot;
    if (!card) return [];
    // Nothing is answered from a part of it: its keys first show the whole.
    const showWhole = () => showDecision(ui, card.decision, this.job.value?.title ?? '');
    return card.actions().map((action) => (card.pager.isCut ? { ...action, run: showWhole } : action));
  }
}
