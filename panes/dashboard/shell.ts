import { basename } from 'node:path';
import { messageOf } from '../../src/lib/refusal.ts';
import { midnight } from '../../src/lib/time/periods.ts';
import type { Root } from './app.ts';
import { drawHeader } from './chrome/header.ts';
import { composeJob } from './dialogs/compose.ts';
import { showHelp, showPalette } from './dialogs/help.ts';
import { pick } from './dialogs/picker.ts';
import { showTour } from './dialogs/tour.ts';
import { KEYS } from './keys.ts';
import { liveCall } from './live.ts';
import { maintenanceActions } from './maintenance.ts';
import { fill, notice } from './text/layout.ts';
import type { Line, Size } from './text/line.ts';
import type { Action, Routes, Ui, View } from './ui.ts';
import { BoardView } from './views/board/board.ts';
import { ChatView } from './views/chat.ts';
import { extensions } from './views/extensions/extensions.ts';
import { InboxView } from './views/inbox.ts';
import { JobView } from './views/job/job.ts';
import { KNOWLEDGE } from './views/knowledge/knowledge.ts';
import { AGENTS } from './views/library/agents.ts';
import { LibraryView } from './views/library/library.ts';
import { RoutinesView } from './views/routines/routines.ts';
import { SettingsView } from './views/settings/settings.ts';
import { SpendView } from './views/spend/spend.ts';
import { WatchView } from './views/watch/watch.ts';

/** The views in the header. A new one needs only a row here. */
const VIEWS = [
  { name: 'Board', keys: KEYS.board, label: 'Go to the board', create: (ui: Ui) => new BoardView(ui) },
  {
    name: 'Inbox',
    keys: KEYS.inbox,
    label: 'Go to the inbox',
    create: (ui: Ui) => new InboxView(ui),
    startsAfresh: true,
  },
  { name: 'Watch', keys: KEYS.watch, label: 'Watch jobs side by side', create: (ui: Ui) => new WatchView(ui) },
  { name: 'Chat', keys: KEYS.chat, label: 'Chat, or have something researched', create: (ui: Ui) => new ChatView(ui) },
  {
    name: 'Agents',
    keys: KEYS.agents,
    label: 'See agents, skills, the brain and memories',
    create: (ui: Ui) => new LibraryView(ui, AGENTS),
  },
  {
    name: 'Know',
    keys: KEYS.knowledge,
    label: 'Search the wiki, the code or the documents',
    create: (ui: Ui) => new LibraryView(ui, KNOWLEDGE),
  },
  { name: 'Routines', keys: KEYS.routines, label: 'See the routines', create: (ui: Ui) => new RoutinesView(ui) },
  { name: 'Spend', keys: KEYS.spend, label: 'See what was spent', create: (ui: Ui) => new SpendView(ui) },
  {
    name: 'Apps',
    keys: KEYS.apps,
    label: 'See apps, their rows, and plugins',
    create: (ui: Ui) => new LibraryView(ui, extensions()),
  },
  { name: 'Settings', keys: KEYS.settings, label: 'Change settings', create: (ui: Ui) => new SettingsView(ui) },
];
type ViewEntry = (typeof VIEWS)[number];
const [BOARD, , WATCH, CHAT] = VIEWS as [ViewEntry, ViewEntry, ViewEntry, ViewEntry];

/** Ages on screen are in whole minutes. */
const CLOCK_MS = 20_000;

/** The header, the way between views, and the keys that work in all of them. */
export class Shell implements Root {
  folder: string | undefined;
  isAway = false;
  private readonly ui: Ui;
  private readonly terminalActions: Action[];
  private readonly glance;
  private readonly views = new Map<ViewEntry, View>();
  private place = BOARD;
  /** A job that was opened over the place. */
  private job: View | undefined;
  private dayEnd = midnight(new Date(), 1);

  constructor(ui: Ui, folder: string | undefined, terminalActions: Action[]) {
    this.ui = ui;
    this.folder = folder;
    this.terminalActions = terminalActions;
    this.glance = liveCall(ui, 'crew.glance', {});
  }

  readonly routes: Routes = {
    job: (id, tab) => {
      this.job = new JobView(this.ui, id, tab);
    },
    card: (id) => void (this.views.get(BOARD) as BoardView | undefined)?.select(id),
    thread: (id) => {
      this.visit(CHAT);
      void (this.view as ChatView).select(id);
    },
    watch: (id) => {
      this.visit(WATCH);
      (this.view as WatchView).add(id);
    },
  };

  paste(text: string): void {
    composeJob(this.ui, text);
  }

  draw({ width, height }: Size): Line[] {
    this.ui.redraw(CLOCK_MS);
    if (new Date() >= this.dayEnd) {
      this.dayEnd = midnight(new Date(), 1);
      this.glance.catchUp();
    }
    const tabs = VIEWS.map((place) => ({
      name: place.name,
      key: place.keys[0],
      isShown: place === this.place,
      open: () => this.visit(place),
    }));
    const scope = this.folder === undefined ? 'all projects' : basename(this.folder);
    const more = { name: 'More', key: KEYS.views[0], isShown: false, open: () => this.chooseView() };
    const header = drawHeader({ scope, tabs, more, glance: this.glance.get(), isAway: this.isAway }, width);
    const room = { width, height: height - header.length };
    return [...header, ...fill(this.drawView(room), room)];
  }

  get type() {
    return this.view.type;
  }

  actions(): Action[] {
    if (this.type) return this.view.actions();
    const away = {
      keys: KEYS.startDaemon,
      label: 'Start the daemon',
      hint: 'start the daemon',
      run: this.ui.host.startDaemon,
    };
    return [...(this.isAway ? [away] : []), ...this.view.actions(), ...this.common()];
  }

  /** A view that cannot draw what it was sent must not take the others with it. */
  private drawView(room: Size): Line[] {
    try {
      return this.view.draw(room);
    } catch (error) {
      return notice(`This view cannot be drawn, which is a fault in muxcrew: ${messageOf(error)}`, room);
    }
  }

  private common(): Action[] {
    const { ui } = this;
    const isHome = this.place === BOARD && !this.job;
    const isPaused = this.glance.value?.isPaused;
    const back = () => this.visit(this.job ? this.place : BOARD, true);
    return [
      { keys: KEYS.newJob, label: 'Create a job', hint: isHome ? 'new job' : undefined, run: () => composeJob(ui) },
      ...(isHome ? [] : [{ keys: [...KEYS.back, ...KEYS.leave], label: 'Go back', hint: 'back', run: back }]),
      ...VIEWS.map((place) => ({ keys: place.keys, label: place.label, run: () => this.visit(place) })),
      { keys: KEYS.views, label: 'Choose a view', run: () => this.chooseView() },
      { keys: KEYS.project, label: 'Choose a project, or all', run: () => this.chooseProject() },
      { keys: [], label: 'Pause the queue', run: () => ui.call('queue.pause', {}) },
      ...(isPaused ? [{ keys: [], label: 'Resume the queue', run: () => this.resumeQueue() }] : []),
      ...maintenanceActions(ui),
      { keys: [], label: 'Take the tour', run: () => showTour(ui) },
      { keys: KEYS.commands, label: 'Find a command', run: () => showPalette(ui, this.actions()) },
      ...this.terminalActions,
      {
        keys: KEYS.help,
        label: 'Show every key',
        hint: 'help',
        run: () => showHelp(ui, this.view.actions(), this.common()),
      },
    ];
  }

  private get view(): View {
    if (this.job) return this.job;
    const view = this.views.get(this.place) ?? this.place.create(this.ui);
    this.views.set(this.place, view);
    return view;
  }

  private visit(place: ViewEntry, isReturn = false): void {
    if (place.startsAfresh && !isReturn) this.views.delete(place);
    this.place = place;
    this.job = undefined;
  }

  private chooseView(): void {
    const choices = VIEWS.map((place) => ({
      label: `${place.keys[0]} ${place.name}`,
      note: place.label,
      isCurrent: place === this.place,
      run: () => this.visit(place),
    }));
    pick(this.ui, 'Views', choices);
  }

  private async resumeQueue(): Promise<void> {
    const { pauses } = await this.ui.call('queue.resume', {});
    // What is left are waits for a rate limit.
    if (pauses.length > 0) this.ui.say(pauses.map(({ reason }) => reason).join('\n'));
  }

  private async chooseProject(): Promise<void> {
    const { host, call } = this.ui;
    const paths = new Set([host.project ?? [], (await call('projects.list', {})).map(({ path }) => path)].flat());
    const choose = (folder: string | undefined) => () => {
      this.folder = folder;
      this.views.clear();
      this.visit(this.place);
    };
    pick(this.ui, 'Show the jobs of', [
      { label: 'All projects', run: choose(undefined) },
      ...[...paths].map((path) => ({ label: basename(path), note: path, run: choose(path) })),
    ]);
  }
}
