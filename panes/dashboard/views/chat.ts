import { basename } from 'node:path';
import type { Output } from '../../../src/clients/shared/client.ts';
import { composeMessage, composeThread } from '../dialogs/compose.ts';
import { KEYS } from '../keys.ts';
import { Live } from '../live.ts';
import { List } from '../parts/list.ts';
import { ageOf, drawMark } from '../parts/states.ts';
import { notice } from '../text/layout.ts';
import { type Line, type Size, span, spread } from '../text/line.ts';
import { listAndDetail } from '../text/split.ts';
import type { Action, Ui, View } from '../ui.ts';
import { WatchPane } from './watch/pane.ts';

type Thread = Output<'threads.list'>[number];

const NONE =
  'No chats yet. Press + to talk to an assistant that knows the code and runs the board, or Q to have a question researched.';

/** Chats and research: those of the project, and the general ones. */
export class ChatView implements View {
  private readonly ui: Ui;
  private readonly threads: Live<Thread[]>;
  private readonly list = new List<Thread>();
  /** It doubles whenever the cursor reaches the last row. */
  private limit = 50;
  private shown: { id: string; pane: WatchPane } | undefined;

  constructor(ui: Ui) {
    this.ui = ui;
    const load = async (): Promise<Thread[]> => {
      const { limit } = this;
      const scopes = ui.folder ? [{ folder: ui.folder }, {}] : [{ all: true }];
      const lists = await Promise.all(scopes.map((scope) => ui.call('threads.list', { ...scope, limit })));
      return lists
        .flat()
        .sort((a, b) => b.movedAt.localeCompare(a.movedAt))
        .slice(0, limit);
    };
    this.threads = new Live(ui, load, ({ type }) => type.startsWith('job.'));
  }

  async select(id: string): Promise<void> {
    await this.threads.reload();
    this.list.select(this.threads.value ?? [], (thread) => thread.id === id);
  }

  draw(size: Size): Line[] {
    const { list, ui } = this;
    const threads = this.threads.get();
    list.replace(threads ?? [], ({ id }) => id);
    const { current } = list;
    if (!current) return notice(this.threads.fault ?? (threads ? NONE : ''), size);
    if (current === threads?.[this.limit - 1]) {
      this.limit *= 2;
      this.threads.catchUp();
    }
    if (this.shown?.id !== current.id) this.shown = { id: current.id, pane: new WatchPane(ui, current.id) };
    const { pane } = this.shown;

    const row = ({ state, kind, origin, title, project, movedAt }: Thread, width: number) =>
      spread(
        [drawMark(state), span(` ${(origin === 'routine' ? 'routine' : kind).padEnd(9)}`, 'faint'), span(title)],
        [span(`${project === ui.folder ? '' : `${basename(project)} · `}${ageOf(movedAt)}`, 'faint')],
        width,
      );
    return listAndDetail(
      size,
      list.items.length,
      (part) => list.drawBoxed(part, 'Chats and research', row),
      (part) => pane.draw(part, true),
    );
  }

  actions(): Action[] {
    const { ui, list } = this;
    const starts = [
      { keys: KEYS.add, label: 'Start a chat', hint: 'new chat', run: () => composeThread(ui, 'chat') },
      {
        keys: KEYS.research,
        label: 'Have a question researched',
        hint: 'research',
        run: () => composeThread(ui, 'research'),
      },
    ];
    const pane = this.shown?.id === list.current?.id ? this.shown?.pane : undefined;
    if (!pane) return starts;
    const write = () => pane.job.value && composeMessage(ui, pane.job.value);
    return [
      ...pane.answers(),
      { keys: KEYS.message, label: 'Write to it', hint: 'write', run: write },
      ...starts,
      {
        keys: KEYS.next,
        label: 'Next conversation',
        hint: list.items.length > 1 ? 'next' : undefined,
        run: () => list.move(1),
      },
      { keys: KEYS.previous, label: 'Previous conversation', run: () => list.move(-1) },
      ...pane.actions(),
    ];
  }
}
