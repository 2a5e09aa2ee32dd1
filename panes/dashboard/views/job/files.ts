import { join } from 'node:path';
import { narrow } from '../../../../src/clients/shared/fuzzy.ts';
import { KEYS } from '../../keys.ts';
import { Live } from '../../live.ts';
import { List } from '../../parts/list.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { Search } from '../../parts/search.ts';
import { notice } from '../../text/layout.ts';
import { clip, type Line, type Size, span } from '../../text/line.ts';
import type { Action, Ui } from '../../ui.ts';
import type { JobTab } from './tab.ts';

/** The files of a job's worktree or of the person's checkout, to open in their editor. */
export class FilesTab implements JobTab {
  private readonly ui: Ui;
  private readonly id: string;
  private readonly files;
  private readonly list = new List<string>();
  private readonly search = new Search(() => Object.assign(this.list, { items: [], index: 0 }));
  private readonly narrowed = memoizeLast((paths: string[], typed: string) => narrow(paths, typed, (path) => path));
  private place: 'worktree' | 'checkout' = 'worktree';

  constructor(ui: Ui, id: string) {
    this.ui = ui;
    this.id = id;
    const load = async (place = this.place) => ({ place, ...(await ui.call('jobs.files', { id, place })) });
    this.files = new Live(
      ui,
      load,
      ({ jobId, type }) => jobId === id && (type.startsWith('job.') || type === 'tool.finished'),
    );
  }

  get type() {
    return this.search.type;
  }

  /** Never those of the place that the person has just left. */
  private get shown() {
    return this.files.fault || this.files.value?.place !== this.place ? undefined : this.files.value;
  }

  draw(size: Size): Line[] {
    this.files.get();
    const { shown } = this;
    if (!shown) return notice(this.files.fault ?? '', size);
    this.list.replace(this.narrowed(shown.paths, this.search.text), (path) => path);
    const where = this.place === 'worktree' ? span('Its worktree ', 'accent') : span('Your checkout ', 'warn');
    const above = [clip([where, span(shown.root, 'faint')], size.width), ...this.search.draw(size.width)];
    const room = { ...size, height: size.height - above.length };
    return [
      ...above,
      ...this.list.draw(
        room,
        (path) => [span(path)],
        (_, wasCurrent) => wasCurrent && this.edit(),
      ),
    ];
  }

  position(): Line {
    const { shown } = this;
    return shown ? [span(`${this.list.items.length} of ${shown.count}`, 'faint')] : [];
  }

  actions(): Action[] {
    const edit = {
      keys: [...KEYS.enter, ...KEYS.edit],
      label: 'Open it in $EDITOR',
      hint: 'edit',
      run: () => this.edit(),
    };
    if (this.search.isTyping) return [edit, ...this.list.motions(), ...this.search.actions()];
    const other = this.place === 'worktree' ? 'checkout' : 'worktree';
    const turn = () => {
      this.place = other;
      this.files.fault = undefined;
      return this.files.reload();
    };
    return [
      edit,
      ...this.list.motions(),
      ...this.search.actions(),
      { keys: KEYS.filter, label: `Show the ${other}`, hint: other, run: turn },
    ];
  }

  private async edit(): Promise<void> {
    const { shown } = this;
    const path = this.list.current;
    this.search.isTyping = false;
    if (!shown || !path) return;
    await this.ui.lendTerminal(() => this.ui.host.editFile(join(shown.root, path)));
    if (shown.place === 'worktree') await this.ui.call('jobs.takeEdits', { id: this.id });
  }
}
