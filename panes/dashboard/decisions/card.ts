import type { Option } from '../../../src/core/decisions/card.ts';
import { drawHint } from '../chrome/footer.ts';
import { memoizeLast } from '../parts/memoize.ts';
import { Pager } from '../parts/pager.ts';
import type { Press } from '../terminal/input.ts';
import { diffLines } from '../text/diff.ts';
import { addTarget, type Line, restyle, type Size, span } from '../text/line.ts';
import { flow, hang, paragraphs, wrap } from '../text/wrap.ts';
import type { Action, Decision, Follower, Ui } from '../ui.ts';
import { Answers } from './answers.ts';

/** A new card ignores keys for this long, since they were meant for what it replaced. */
const ARMING_MS = 350;
/** Longer than a keyboard waits before it repeats a key that is held. */
const QUIET_MS = 700;
const REPLACED =
  'The decision that you were reading is closed, and this is another. Read it, then press the key again.';
const TOO_SOON = 'That key came too soon to be an answer. Read the request, then press it again.';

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
  private hasShownEnd = false;
  private focusedAt = Number.POSITIVE_INFINITY;
  /** As they are, with no Markdown: these are the words that are approved. */
  private readonly bodyOf = memoizeLast((text: string, width: number) =>
    (text.startsWith('@@') ? diffLines : paragraphs)(text.trimEnd(), width),
  );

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

  /** No higher than it needs to be. */
  draw({ width, height }: Size, isFocused: boolean): Line[] {
    if (isFocused) this.ui.follow(this);
    else this.focusedAt = Number.POSITIVE_INFINITY;
    if (isFocused && this.msToArm > 0) this.ui.redraw(Math.min(this.msToArm, ARMING_MS));

    const listed = this.decision.options.filter((option) => !this.hasLetter(option));
    const offers = [
      ...this.optionActions(this.decision.options.filter((option) => this.hasLetter(option))),
      ...this.answers.others(),
    ];
    const keys = flow(
      offers.map((action) => drawHint(this.guard(action))),
      width,
    );
    const { edited } = this.answers;
    // A merge card's text is only a part of it, and the rest still counts.
    const rest =
      edited !== undefined && this.decision.kind === 'merge' ? `\n\nBefore your edit:\n${this.decision.body}` : '';
    const text = (edited ?? this.decision.body) + rest;
    const content = [
      ...paragraphs(this.decision.title, width, 'warn'),
      ...this.decision.warnings.flatMap((warning) => paragraphs(warning, width, 'bad')),
      ...(edited === undefined ? [] : [[span('As you edited it:', 'accent')]]),
      ...(text ? this.bodyOf(text, width) : []),
      ...listed.flatMap((option) => this.drawOption(option, width)),
    ];
    const shown = this.pager.draw(content, {
      width,
      height: Math.min(content.length, Math.max(1, height - keys.length - 1)),
    });
    this.hasShownEnd ||= this.pager.isAtEnd;
    return [...shown, this.pager.position(), ...(this.msToArm > 0 ? keys.map((line) => restyle(line, 'faint')) : keys)];
  }

  actions(): Action[] {
    return [...this.optionActions(), ...this.answers.others()].map((action) => this.guard(action));
  }

  private get msToArm(): number {
    return Math.max(this.focusedAt + ARMING_MS, quietUntil) - performance.now();
  }

  private hasLetter(option: Option): boolean {
    return option.key !== undefined && this.answers.keyOf(option) === option.key;
  }

  private optionActions(options = this.decision.options): Action[] {
    return options.map((option) => ({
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
    if (option.role !== 'deny' && this.decision.body && !this.hasShownEnd) {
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
