import type { Input } from '../../../src/clients/shared/client.ts';
import { nameOfEditable, nameOfOption, type Option } from '../../../src/core/decisions/card.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { withBothChanges, withBothVersions } from '../../../src/lib/text/two-versions.ts';
import { pick } from '../dialogs/picker.ts';
import { confirm, prompt } from '../dialogs/prompt.ts';
import { keepForRecall } from '../dialogs/unsent.ts';
import { KEYS, type Key, keysOfOptions } from '../keys.ts';
import { type Action, available, type Decision, type Ui } from '../ui.ts';
import { nameOfOwner } from './names.ts';

/** Whether it ends a job. */
export const isEnding = ({ id }: Option) => id === 'cancel' || id === 'discard';

/** Edits that were not approved yet, by decision. They outlast the view that they were made in. */
const edits = new Map<string, { text: string; from: string }>();

/** Ids of the decisions that were answered in this dashboard. */
export const answeredHere = new Set<string>();

/** Its options are what there is to read, as a question's are. */
export const isChoice = ({ options }: Decision) => options.every(({ key }) => !key);

/** The ways to answer one decision, whatever its kind. */
export class Answers {
  /** Ids of the options that are ticked, where several can be. */
  readonly ticked = new Set<string>();
  onSent = () => {};
  private readonly ui: Ui;
  private readonly decision: Decision;

  constructor(ui: Ui, decision: Decision) {
    this.ui = ui;
    this.decision = decision;
  }

  /** If the decision's own text has changed since the edit began, this has that change too. */
  get edited(): string | undefined {
    const { id, editable, isRevised } = this.decision;
    const edit = edits.get(id);
    if (edit && isRevised && editable !== null && edit.from !== editable) {
      edit.text = withBothChanges(edit.text, edit.from, editable) ?? withBothVersions(edit.text, editable);
      edit.from = editable;
    }
    return edit?.text;
  }

  keyOf(option: Option): Key | undefined {
    const { options } = this.decision;
    return keysOfOptions(options)[options.findIndex(({ id }) => id === option.id)];
  }

  choose(option: Option): unknown {
    if (this.decision.multiple) return this.ticked.delete(option.id) || this.ticked.add(option.id);
    if (option.notePrompt) return this.askForNote(option, option.notePrompt);
    if (isEnding(option) || option.question) return this.confirm(option);
    // Its description says what a note changes, and what happens without one.
    if (option.role === 'deny' && option.description) return this.withNote(option);
    if (option.editable !== undefined) return this.offerText(option, option.editable);
    if (this.edited !== undefined && !option.role)
      return this.ui.fail(
        'That would be about the text before your edit. Approve the edit just this once, or drop it with u.',
      );
    // A digit is easily mistaken for its neighbour, so one that has consequences to tell of asks too.
    if (!option.role && !option.isHarmless && (option.key || (option.description && !isChoice(this.decision))))
      return this.confirm(option);
    return this.send([option], { edited: option.role === 'approve' ? this.edited : undefined });
  }

  /** What there is besides the options themselves. */
  others(): Action[] {
    const { options, multiple, freeText, editable, id } = this.decision;
    const denial = options.find(({ role }) => role === 'deny');
    const takesOptionalNote = denial && !denial.description && !denial.notePrompt && !isEnding(denial);
    const ticked = () => options.filter((option) => this.ticked.has(option.id));
    return available([
      multiple && { keys: KEYS.yes, label: 'Send what is ticked', run: () => this.send(ticked()) },
      freeText && { keys: KEYS.note, label: 'Your own words', run: () => this.inOwnWords() },
      freeText && !denial && { keys: KEYS.no, label: 'Decline', run: () => this.send([], { role: 'deny' }) },
      takesOptionalNote && {
        keys: KEYS.note,
        label: `${denial.label} with a note`,
        run: () => this.withNote(denial),
      },
      editable !== null && {
        keys: KEYS.edit,
        label: this.decision.kind === 'merge' ? `Edit the ${nameOfEditable(this.decision)}` : 'Edit',
        run: () => this.edit(editable),
      },
      this.edited !== undefined && { keys: KEYS.undo, label: 'Undo the edit', run: () => edits.delete(id) },
    ]);
  }

  /** For an option with a text of its own. An edit of that outlasts a refusal too. */
  private offerText(option: Option, original: string): void {
    const key = `${this.decision.id} ${nameOfEditable(this.decision, option)}`;
    // The option that approves may be about the same text.
    const isShared = nameOfEditable(this.decision) === nameOfEditable(this.decision, option);
    const text = edits.get(isShared ? this.decision.id : key)?.text ?? original;
    const edit = async () => {
      await this.edit(original, isShared ? this.decision.id : key);
      this.offerText(option, original);
    };
    pick(this.ui, shorten(text.split('\n', 1)[0] ?? '', 100), [
      { label: `Read or edit the ${nameOfEditable(this.decision, option)}`, run: edit },
      { label: option.label, run: () => this.send([option], { edited: text === original ? undefined : text }) },
    ]);
  }

  private confirm(option: Option): void {
    const { kind, body, title } = this.decision;
    const question = option.question ?? `${option.label}?`;
    const send = () => this.send([option]);
    // A rule's label can be too long for a title, and must be read whole.
    if (kind === 'permission') confirm(this.ui, title, `${shorten(body, 400)}\n\n${question}`, send);
    else
      confirm(
        this.ui,
        question,
        [nameOfOwner(this.decision) || title, option.description].filter(Boolean).join('\n\n'),
        send,
      );
  }

  /** Only the daemon knows whether the note may be empty. If it refuses, the dialog stays. */
  private askForNote(option: Option, title: string): void {
    const submit = (note: string) => this.send([option], { note: note.trim() || undefined });
    // The dialog covers the card, and with it the words that are replied to.
    const words = this.decision.kind === 'reply' && this.decision.sections.find(({ kind }) => kind === 'summary')?.text;
    const asked = words && shorten(words.trim().split('\n').at(-1) ?? '', 400);
    const help = [nameOfOwner(this.decision), option.description, asked].filter(Boolean).join('\n');
    prompt(this.ui, { title, help, purpose: this.purposeOf(option), submit });
  }

  private withNote(option: Option): void {
    const submit = (note: string) =>
      note.trim() || !option.description
        ? this.send([option], { note: note.trim() || undefined })
        : confirm(this.ui, `${option.label}, with no note?`, `${option.description}.`, () => this.send([option]));
    prompt(this.ui, {
      title: option.label,
      help: option.description ?? 'The agent reads your note.',
      purpose: this.purposeOf(option),
      submit,
    });
  }

  private inOwnWords(): void {
    prompt(this.ui, {
      title: this.decision.title,
      purpose: this.purposeOf(),
      submit: (note) => this.send([], { note }),
    });
  }

  private purposeOf(option?: Option): string {
    return `note on ${this.decision.id} ${option?.id}`;
  }

  private async edit(original: string, id = this.decision.id): Promise<void> {
    const { kind } = this.decision;
    const name = kind === 'permission' ? 'command.sh' : `${kind}.md`;
    const saved = await this.ui.lendTerminal(() => this.ui.host.editText(edits.get(id)?.text ?? original, name));
    const text = saved.replaceAll('\r\n', '\n').replace(/(?<!\n)\n+$/, '');
    if (text.trim() && text !== original.replace(/(?<!\n)\n+$/, '')) edits.set(id, { text, from: original });
    else edits.delete(id);
    keepForRecall(edits.get(id)?.text ?? '');
  }

  private async send(chosen: Option[], more: Partial<Input<'decisions.answer'>> = {}): Promise<void> {
    const { id, digest, jobTitle } = this.decision;
    const names = chosen.map((option) => nameOfOption(this.decision, option));
    answeredHere.add(id);
    await this.ui.call('decisions.answer', { id, digest, options: names, ...more });
    edits.delete(id);
    this.onSent();
    const answer = chosen.map(({ label }) => label).join(', ') || more.note || 'declined';
    this.ui.say([`Answered: ${answer}`, jobTitle].filter(Boolean).join(' · '));
  }
}
