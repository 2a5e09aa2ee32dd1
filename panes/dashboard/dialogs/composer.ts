import { basename } from 'node:path';
import { KEYS } from '../keys.ts';
import { drawDraft, typeInto } from '../parts/field.ts';
import { cycle } from '../parts/navigation.ts';
import { droppedFile, readClipboardImage } from '../terminal/clipboard.ts';
import type { Press } from '../terminal/input.ts';
import { fill, rule } from '../text/layout.ts';
import { addTarget, gap, type Line, type Size, span, widthOf } from '../text/line.ts';
import { flow } from '../text/wrap.ts';
import { type Action, available, type Ui, type View } from '../ui.ts';
import { Completion } from './completion.ts';
import { closeAction, dialogBox, roomIn, submitter } from './dialog.ts';
import { Recall, type Unsent } from './unsent.ts';

const HISTORY_LENGTH = 100;
const LONGEST_REMEMBERED = 20_000;

/** One of the pickers under the text. */
export interface Setting {
  name: string;
  value: string;
  choices(): readonly string[];
  /** While it has nothing to offer. */
  isHidden?(): boolean;
}

export interface Composition {
  title: string;
  placeholder: string;
  settings: Setting[];
  /** Outlives the dialog, so that closing it loses nothing. */
  draft: Unsent;
  /** Paths. They outlive it too. With none, it takes no attachments. */
  attached?: string[];
  /** Where the files and skills are that an `@` can name. */
  folder(): string | undefined;
  mentionsAgents?: boolean;
  send(text: string): Promise<unknown>;
}

export const showComposer = (ui: Ui, composition: Composition) => ui.show(new Composer(ui, composition));

/** A text of several lines for an agent, with history and pickers. */
class Composer implements View {
  private readonly ui: Ui;
  private readonly composition: Composition;
  private readonly draft: Unsent;
  private readonly recall: Recall;
  private readonly completion: Completion;
  private readonly send: () => Promise<void>;
  private focus: Setting | undefined;

  constructor(ui: Ui, composition: Composition) {
    this.ui = ui;
    this.composition = composition;
    this.draft = composition.draft;
    this.completion = new Completion(ui, this.draft, composition.folder, composition.mentionsAgents ?? false);
    this.recall = new Recall(this.draft, ui.savedState.read().history);
    this.send = submitter(ui, () => this, this.deliver.bind(this), this.draft.tries);
    for (const setting of composition.settings) setting.value = this.draft.choices.get(setting.name) ?? setting.value;
  }

  draw(size: Size): Line[] {
    const { title, placeholder } = this.composition;
    const room = roomIn(size, 100);
    const settings = this.drawSettings(room.width);
    const field = { width: room.width, height: Math.min(12, Math.floor(room.height * 0.4)) };
    const text = fill(drawDraft(this.draft, field, placeholder), field, { press: () => (this.focus = undefined) });
    const lineCount = this.draft.text.split('\n').length;
    const count = lineCount > field.height ? [span(`${lineCount} lines`, 'faint')] : [];
    const names = (this.composition.attached ?? []).map((path) => [span(`+ ${basename(path)}`, 'code')]);
    const matches = this.completion.draw(room.width);
    return dialogBox(
      title,
      [...text, ...flow(names, room.width), rule(room.width, [], count), ...(matches.length > 0 ? matches : settings)],
      room,
    );
  }

  actions(): Action[] {
    const { ui, draft, focus } = this;
    const shift = (step: number) => () => (this.focus = cycle([undefined, ...this.settings], focus, step));
    const inText: Action[] = [
      { keys: KEYS.newLine, label: 'New line', hint: 'new line', run: () => draft.insert('\n') },
      {
        keys: KEYS.up,
        label: 'An earlier text',
        hint: 'history',
        run: () => draft.changeLine(-1) || this.recall.step(1),
      },
      { keys: KEYS.down, label: 'A later text', run: () => draft.changeLine(1) || this.recall.step(-1) },
    ];
    const inSetting: Action[] = [
      { keys: [...KEYS.right, ...KEYS.down], label: 'Next choice', hint: 'change', run: () => this.change(1) },
      { keys: [...KEYS.left, ...KEYS.up], label: 'Previous choice', run: () => this.change(-1) },
    ];
    return [
      { keys: KEYS.enter, label: 'Send', hint: 'send', run: this.send },
      ...(focus ? [] : this.completion.actions()),
      { keys: KEYS.next, label: 'Next option', hint: 'options', run: shift(1) },
      { keys: KEYS.previous, label: 'Previous option', run: shift(-1) },
      ...(focus ? inSetting : inText),
      { keys: KEYS.writeInEditor, label: 'Write it in $EDITOR', hint: '$EDITOR', run: () => this.edit() },
      ...this.attachmentActions(),
      closeAction(ui, this, 'close', () => this.leave()),
    ];
  }

  readonly type = (press: Press): void => {
    const { attached } = this.composition;
    const dropped = attached && press.name === 'paste' ? droppedFile(press.text ?? '') : undefined;
    if (dropped) attached?.push(dropped);
    else if (this.focus && press.name === 'space') this.change(1);
    else {
      this.focus = undefined;
      typeInto(this.draft, press);
    }
  };

  private get settings(): Setting[] {
    return this.composition.settings.filter((setting) => !setting.isHidden?.());
  }

  private attachmentActions(): Action[] {
    const { ui } = this;
    const { attached } = this.composition;
    if (!attached) return [];
    async function pasteImage(): Promise<void> {
      const base64 = (await readClipboardImage(ui.host.env)).toString('base64');
      attached?.push((await ui.call('attachments.upload', { name: 'pasted.png', base64 })).path);
    }
    return available([
      { keys: KEYS.attachImage, label: "Attach the clipboard's image", hint: 'image', run: pasteImage },
      attached.length > 0 && {
        keys: KEYS.detach,
        label: 'Take the last attachment off',
        hint: 'detach',
        run: () => attached.pop(),
      },
    ]);
  }

  private drawSettings(width: number): Line[] {
    const lines: Line[] = [[]];
    for (const setting of this.settings) {
      // Asked in every frame, so that choices which take a call are there by the time they are wanted.
      setting.choices();
      const value = span(` ${setting.value} `, setting === this.focus ? 'selected' : 'accent');
      const press = () => {
        this.focus = setting;
        this.change(1);
      };
      const part = addTarget([span(setting.name, 'faint'), value], { press });
      if (widthOf(lines.at(-1) ?? []) + widthOf(part) + 1 > width) lines.push([]);
      lines.at(-1)?.push(...part, gap(1));
    }
    return lines;
  }

  private change(step: number): void {
    const { focus } = this;
    if (!focus) return;
    focus.value = cycle(focus.choices(), focus.value, step);
    this.draft.choices.set(focus.name, focus.value);
  }

  /** The history outlasts the dashboard. Choices that go with no text are dropped, so that none surprises later. */
  private leave(): void {
    if (this.draft.text.trim()) this.remember(this.draft.text);
    else this.draft.choices.clear();
  }

  private async edit(): Promise<void> {
    const text = await this.ui.lendTerminal(() => this.ui.host.editText(this.draft.text, 'message.md'));
    this.draft.set(text.replaceAll('\r\n', '\n').trimEnd());
  }

  private async deliver(): Promise<void> {
    const { text } = this.draft;
    await this.composition.send(text);
    this.composition.attached?.splice(0);
    // Whatever was typed while it was on its way stays for next time.
    this.draft.set(this.draft.text.startsWith(text) ? this.draft.text.slice(text.length) : '');
    this.draft.choices.clear();
    this.remember(text);
  }

  private remember(text: string): void {
    if (text.length > LONGEST_REMEMBERED) return;
    this.ui.savedState.change(({ history }) => ({
      history: [...new Set([text, ...history])].slice(0, HISTORY_LENGTH),
    }));
  }
}
