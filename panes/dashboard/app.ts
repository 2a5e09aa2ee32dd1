import type { Client } from '../../src/clients/shared/client.ts';
import { isDisconnected } from '../../src/core/api/transport.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import { printable } from '../../src/lib/text/printable.ts';
import { plural } from '../../src/lib/text/quantities.ts';
import { drawFooter, drawMessage, type Message } from './chrome/footer.ts';
import { callOnce } from './dialogs/sending.ts';
import { Frames } from './frames.ts';
import { KEYS } from './keys.ts';
import { Pointer } from './pointer.ts';
import { SavedState } from './saved-state.ts';
import type { Mouse, Press } from './terminal/input.ts';
import type { Screen } from './terminal/screen.ts';
import { fill, overlay } from './text/layout.ts';
import type { Line, Size } from './text/line.ts';
import { paragraphs } from './text/wrap.ts';
import { TypeAhead } from './type-ahead.ts';
import type { Action, Follower, Host, Routes, Ui, View } from './ui.ts';

const SMALLEST: Size = { width: 44, height: 12 };
const WAYS_OUT: string[] = [...KEYS.back, ...KEYS.abort];
const AWAY = 'The daemon is away, so that may not have been done. Agents go on, and U starts it.';

/** The view that holds all the others. */
export interface Root extends View {
  routes: Routes;
  folder: string | undefined;
  paste(text: string): void;
}

/** Gives input to the view that has the keys, and puts views and dialogs on the screen. */
export class App implements Ui {
  readonly host: Host;
  readonly savedState: SavedState;
  readonly frames = new Frames(() => this.draw());
  isTerminalLent = false;
  private readonly screen: Screen;
  private readonly root: Root;
  private readonly pointer = new Pointer();
  private readonly typeAhead = new TypeAhead((press, hasFailed) => this.replay(press, hasFailed));
  private dialogs: View[] = [];
  private message: Message | undefined;
  private frame: Line[] = [];

  constructor(host: Host, screen: Screen, createRoot: (app: App) => Root) {
    this.host = host;
    this.screen = screen;
    this.savedState = new SavedState(host.home.dashboard);
    this.root = createRoot(this);
  }

  call: Client['call'] = (name, input) => callOnce(this.host.client, name, input);

  get go(): Routes {
    return this.root.routes;
  }

  get folder(): string | undefined {
    return this.root.folder;
  }

  get hasDialog(): boolean {
    return this.dialogs.length > 0;
  }

  get isTyping(): boolean {
    return (this.dialogs.at(-1) ?? this.root).type !== undefined;
  }

  private get isTooSmall(): boolean {
    const { width, height } = this.screen.size;
    return width < SMALLEST.width || height < SMALLEST.height;
  }

  press(press: Press): void {
    if (this.isTooSmall && press.name === 'ctrl-c') process.exit();
    if (this.isTooSmall) return;
    if (this.hasDialog && WAYS_OUT.includes(press.name)) this.typeAhead.release(true);
    if (this.typeAhead.hold(press)) return;
    this.message = undefined;
    this.act(press);
  }

  /** After a failure, the keys are not where they were meant for. Only text is kept. */
  private replay(press: Press, hasFailed: boolean): void {
    if (this.typeAhead.hold(press)) return;
    if (!hasFailed || (this.isTyping && press.text !== undefined)) this.act(press);
  }

  private act(press: Press): void {
    const dialog = this.dialogs.at(-1);
    const view = dialog ?? this.root;
    const isTyped = view.type && press.text !== undefined;
    const action = isTyped ? undefined : this.actions().find(({ keys }) => keys.some((key) => key === press.name));
    this.attempt(() => {
      const result = action?.run(press);
      // One that has opened a dialog has led somewhere already.
      const isPending = result instanceof Promise && [dialog, undefined].includes(this.dialogs.at(-1));
      if (isPending) this.typeAhead.waitFor(result, press.name, this.hasDialog);
      if (action) return result;
      if (press.name === 'paste' && !this.hasDialog && !view.type) return this.root.paste(press.text ?? '');
      return view.type?.(press);
    });
  }

  point(mouse: Mouse): void {
    if (mouse.action === 'press') this.message = undefined;
    this.attempt(() => this.pointer.act(mouse, this.frame));
  }

  show(dialog: View): void {
    this.dialogs.push(dialog);
    this.typeAhead.releaseSoon();
    this.redraw();
  }

  close(dialog: View): void {
    this.dialogs = this.dialogs.filter((one) => one !== dialog);
    this.typeAhead.releaseSoon();
    this.redraw();
  }

  redraw(afterMs?: number): void {
    this.frames.soon(afterMs);
  }

  follow(follower: Follower): void {
    this.frames.follow(follower);
  }

  say(text: string): void {
    this.message = { text, style: 'good' };
    this.redraw();
  }

  fail(error: unknown): void {
    this.message = { text: isDisconnected(error) ? AWAY : messageOf(error), style: 'bad' };
    this.redraw();
  }

  copy(text: string, what: string): void {
    this.screen.send(`\x1b]52;c;${Buffer.from(printable(text)).toString('base64')}\x07`);
    this.say(`Sent ${what} to the terminal's clipboard.`);
  }

  async lendTerminal<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    this.isTerminalLent = true;
    this.screen.leave();
    try {
      return await task();
    } finally {
      this.screen.enter();
      this.frames.now();
      // A Ctrl-C that was meant for the other program is delivered only now.
      setTimeout(() => (this.isTerminalLent = false), 100);
    }
  }

  /** Where text is typed, a letter is no key. */
  private actions(): Action[] {
    const actions = (this.dialogs.at(-1) ?? this.root).actions();
    if (!this.isTyping) return actions;
    return actions.map((action) => ({ ...action, keys: action.keys.filter(({ length }) => length > 1) }));
  }

  private attempt(task: () => unknown): void {
    const run = async () => task();
    run().then(
      () => this.redraw(),
      (error) => this.fail(error),
    );
  }

  private draw(): void {
    // What is not seen must not count as shown.
    if (!this.screen.isOurs) return;
    const { size } = this.screen;
    const tooSmall = `This needs ${SMALLEST.width}×${SMALLEST.height}. Enlarge the window, or leave with Ctrl-C.`;
    this.frame = fill(this.isTooSmall ? paragraphs(tooSmall, size.width) : this.compose(size), size);
    this.screen.draw(this.frame);
  }

  private compose({ width, height }: Size): Line[] {
    const { count } = this.typeAhead;
    const waiting = count > 1 && this.hasDialog && `${plural(count, 'key')} wait for the daemon's answer.`;
    const shown = waiting ? ({ text: waiting, style: 'good' } as const) : this.message;
    const message = shown ? drawMessage(shown, width) : [];
    const room = { width, height: height - 1 - message.length };
    const dialog = this.dialogs.at(-1);
    const behind = fill(this.root.draw(room), room);
    const body = dialog ? overlay(behind, dialog.draw(room), room) : behind;
    return [...body, ...message, drawFooter(this.actions(), width)];
  }
}
