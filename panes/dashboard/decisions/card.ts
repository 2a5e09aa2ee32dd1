import { nameOfEditable, type Option } from '../../../src/core/decisions/card.ts';
import type { Section } from '../../../src/core/decisions/sections.ts';
import { drawHint } from '../chrome/footer.ts';
import { pickFrom } from '../dialogs/picker.ts';
import { KEYS, keysOfOptions } from '../keys.ts';
import { memoizeLast } from '../parts/memoize.ts';
import { Pager } from '../parts/pager.ts';
import type { Press } from '../terminal/input.ts';
import { addTarget, join, type Line, restyle, type Size, span } from '../text/line.ts';
import { flow, hang, wrap } from '../text/wrap.ts';
import type { Action, Decision, Follower, Ui } from '../ui.ts';
import { Answers, isChoice, isEnding } from './answers.ts';
import { drawSections } from './sections.ts';

/** A new card ignores keys for this long, since they were meant for what it replaced. */
const ARMING_MS = 350;
/** Longer than a keyboard waits before it repeats a key that is held. */
const QUIET_MS = 700;
const REPLACED = 'What you were reading is closed or changed, and this is another. Read it, then press the key again.';
const TOO_SOON = 'That key came too soon to be an answer. Read the request, then press it again.';

/** These tell what has happened, so no answer agrees to their text. */
const REPORTS = ['failed', 'reply', 'routine'];

/** For all cards, since a held key goes on to the next. */
let quietUntil = 0;

/** A decision on screen. It takes a key only after it has had the focus for a moment. */
export class DecisionCard implements Follower {
  decision: Decision;
  readonly answers: Answers;
  readonly pager = new Pager();
  private readonly ui: Ui;
  /** It took the place of one that was closed from elsewhere. */
  isReplacement = false;
  /** The last frame had room for only a part of it, and none for its options. */
  isPreview = false;
  private hasShownEnd = false;
  private focusedAt = Number.POSITIVE_INFINITY;
  private readonly layOut = memoizeLast(drawText);

  constructor(ui: Ui, decision: Decision) {
    this.ui = ui;
    this.decision = decision;
    this.answers = new Answers(ui, decision);
  }

  take(): void {}

  catchUp(): void {
    this.focusedAt = performance.now();
    this.ui.redraw();
  }

  /** No higher than it needs to be. If it does not fit, a `preview` is lower still and has one action for its options. */
  draw({ width, height }: Size, isFocused: boolean, preview?: { height: number; action: Action }): Line[] {
    if (isFocused) this.ui.follow(this);
    else this.focusedAt = Number.POSITIVE_INFINITY;
    if (isFocused && this.msToArm > 0) this.ui.redraw(Math.min(this.msToArm, ARMING_MS));

    const { decision, answers, pager } = this;
    const listed = isChoice(decision) ? decision.options : [];
    const content = [
      ...this.layOut(decision, answers.edited, width),
      ...listed.flatMap((option) => this.drawOption(option, width)),
    ];
    const offers = this.drawOffers({ width, height });
    const room = Math.max(1, height - offers.length - 1);
    this.isPreview = preview !== undefined && content.length > room;
    if (preview && this.isPreview) {
      const shown = pager.draw(content, { width, height: Math.min(content.length, Math.max(1, preview.height - 1)) });
      return [...shown, join([drawHint(preview.action), pager.position()])];
    }
    const shown = pager.draw(content, { width, height: Math.min(content.length, room) });
    this.hasShownEnd ||= pager.isAtEnd;
    return [...shown, pager.position(), ...offers];
  }

  actions(): Action[] {
    return [...this.optionActions(), ...this.answers.others(), this.allOptions()].map((action) => this.guard(action));
  }

  private get msToArm(): number {
    return Math.max(this.focusedAt + ARMING_MS, quietUntil) - performance.now();
  }

  /** In the card's own order, with the first standing out. Where they would crowd out the text, the numbered ones go. */
  private drawOffers({ width, height }: Size): Line[] {
    const { decision, answers } = this;
    const options = isChoice(decision) ? [] : this.optionActions();
    const draw = (shown: Action[], hasMore: boolean) => {
      const hints = [...shown, ...answers.others(), ...(hasMore ? [this.allOptions()] : [])].map((action) =>
        drawHint(this.guard(action), action === options[0] ? 'strong' : 'plain'),
      );
      return flow(this.msToArm > 0 ? hints.map((hint) => restyle(hint, 'faint')) : hints, width);
    };
    const keyed = options.filter(({ keys }) => keys.length > 0);
    const all = draw(keyed, keysOfOptions(decision.options).includes(undefined));
    const lettered = keyed.filter(({ keys }) => !keys.some((key) => KEYS.numbered.includes(key)));
    return all.length > height / 2 && lettered.length < keyed.length ? draw(lettered, true) : all;
  }

  private allOptions(): Action {
    const run = () =>
      pickFrom(this.ui, this.decision.title, this.decision.options, (option) => ({
        label: option.label,
        note: option.description,
        run: () => this.choose(option),
      }));
    return { keys: KEYS.allOptions, label: 'All options', run };
  }

  private optionActions(): Action[] {
    return this.decision.options.map((option) => ({
      keys: [this.answers.keyOf(option) ?? []].flat(),
      label: option.label,
      run: () => this.choose(option),
    }));
  }

  /** The palette covers a card, so its answers are left out of it. */
  private guard(action: Action): Action {
    const run = (press?: Press) => {
      const objection = press?.isBurst || this.msToArm > 0 ? TOO_SOON : this.isReplacement && REPLACED;
      if (!objection) return action.run();
      if (objection === REPLACED) this.isReplacement = false;
      quietUntil = performance.now() + QUIET_MS;
      this.ui.fail(objection);
    };
    return { ...action, isMotion: true, run };
  }

  private choose(option: Option): unknown {
    if (agreesToText(this.decision, option) && !this.hasShownEnd) {
      this.pager.scroll(this.pager.page);
      if (this.pager.isAtEnd) quietUntil = performance.now() + QUIET_MS;
      return this.ui.say('There is more to read first. PgDn goes on, and so does that key.');
    }
    if (!this.decision.multiple) quietUntil = performance.now() + QUIET_MS;
    return this.answers.choose(option);
  }

  private drawOption(option: Option, width: number): Line[] {
    const tick = this.decision.multiple ? `[${this.answers.ticked.has(option.id) ? 'x' : ' '}] ` : '';
    const lead = [span(`${this.answers.keyOf(option) ?? ' '} `, this.msToArm > 0 ? 'faint' : 'accent'), span(tick)];
    const text = [span(option.label), span(option.description ? ` · ${option.description}` : '', 'faint')];
    const { run } = this.guard({ keys: [], label: option.label, run: () => this.choose(option) });
    return hang(wrap(text, width - 2 - tick.length), lead).map((line) => addTarget(line, { press: run }));
  }
}

function agreesToText({ kind, body }: Decision, option: Option): boolean {
  const { role, notePrompt, isHarmless } = option;
  return body !== '' && !REPORTS.includes(kind) && role !== 'deny' && !isEnding(option) && !notePrompt && !isHarmless;
}

function drawText(decision: Decision, edited: string | undefined, width: number): Line[] {
  const { title, holdsUp, sections } = decision;
  const asked = title.split('\n').map((line) => [span(line, 'warn')]);
  if (holdsUp) asked.at(-1)?.push(span(` · ${holdsUp}`, 'faint'));
  return [
    ...asked.flatMap((line) => wrap(line, width)),
    ...drawSections(edited === undefined ? sections : withEdit(decision, edited), width),
  ];
}

/** The edited text comes right after the warnings, and the text that it replaces goes. */
function withEdit(decision: Decision, text: string): Section[] {
  const { sections, kind } = decision;
  const own: Section = { kind: 'code', heading: `The ${nameOfEditable(decision)}, as you edited it`, text };
  // A merge card's summary is no part of what was edited.
  const isKept = (one: Section) => one.kind !== 'code' && (one.kind !== 'summary' || kind === 'merge');
  const isWarning = (one: Section) => one.kind === 'warning';
  return [...sections.filter(isWarning), own, ...sections.filter((one) => !isWarning(one) && isKept(one))];
}
