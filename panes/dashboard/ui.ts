// The contract between the dashboard's frame and its views.
import type { Client, Output, StreamedEvent } from '../../src/clients/shared/client.ts';
import type { Home } from '../../src/system/home/paths.ts';
import type { Environment } from '../../src/system/process/environment.ts';
import type { Key } from './keys.ts';
import type { SavedState } from './saved-state.ts';
import type { Press } from './terminal/input.ts';
import type { Line, Size } from './text/line.ts';

export type Job = Output<'jobs.get'>;
export type Card = Output<'jobs.board'>[number]['cards'][number];
export type Decision = Output<'decisions.get'>;

/** Something that can be done. The keys, the footer, the help and the palette all come from these. */
export interface Action {
  keys: Key[];
  label: string;
  /** A word or two for the footer. */
  hint?: string;
  /** It only makes sense on a key, so the palette leaves it out. */
  isMotion?: boolean;
  run(press?: Press): unknown;
}

export interface View {
  /** A dialog may take less than it is offered. */
  draw(size: Size): Line[];
  /** What can be done right now. Of two actions with one key, the first counts. */
  actions(): Action[];
  /** For a view that takes text. It gets all that is printable, and any key that no action has. */
  readonly type?: (press: Press) => void;
}

/** Data that follows the event stream while it is on screen. */
export interface Follower {
  take(events: StreamedEvent[]): void;
  /** It may have missed events. */
  catchUp(): void;
}

/** What the command line lends the dashboard. */
export interface Host {
  home: Home;
  env: Environment;
  client: Client;
  /** The project of the folder that it was opened in. */
  project: string | null;
  /** That folder, which may lie deep in the project. */
  cwd: string;
  startDaemon(): Promise<void>;
  editText(text: string, name: string): Promise<string>;
  editFile(path: string, line?: number): void;
  openShell(jobId: string): Promise<unknown>;
  view(window: NonNullable<Output<'jobs.window'>>): Promise<void>;
}

/** The ways from one view to another. */
export interface Routes {
  job(id: string, tab?: string): void;
  watch(id: string): void;
  /** Has the board's cursor on this job when it is next shown. */
  card(id: string): void;
  thread(id: string): void;
}

export interface Ui {
  readonly host: Host;
  readonly call: Client['call'];
  readonly savedState: SavedState;
  readonly go: Routes;
  /** The project whose jobs are shown, or undefined for all. */
  readonly folder: string | undefined;
  /** Whether a dialog has the keys. */
  readonly hasDialog: boolean;
  readonly isTyping: boolean;
  show(dialog: View): void;
  close(dialog: View): void;
  /** Asks for a frame: now, or for whatever changes with time, after a while. */
  redraw(afterMs?: number): void;
  /** To be called in every frame that shows the follower's data. */
  follow(follower: Follower): void;
  /** A message above the footer, until the next key. */
  say(text: string): void;
  fail(error: unknown): void;
  copy(text: string, what: string): void;
  /** Lends the terminal to another program. */
  lendTerminal<Result>(task: () => Result | Promise<Result>): Promise<Result>;
}

/** Leaves out the actions whose condition does not hold. */
export function available(actions: (Action | false | '' | null | undefined)[]): Action[] {
  return actions.filter((action) => !!action);
}
