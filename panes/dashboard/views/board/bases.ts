import { basename } from 'node:path';
import { canPush, describeUpstream, isNoteworthy } from '../../../../src/lib/text/upstream.ts';
import { confirm } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { liveCall } from '../../live.ts';
import { type Line, span } from '../../text/line.ts';
import { type Action, available, type Ui } from '../../ui.ts';

const MOST_LINES = 3;

/** The lines above the board that tell which bases are not level with their upstreams. */
export class Bases {
  private readonly ui: Ui;
  private readonly live;

  constructor(ui: Ui) {
    this.ui = ui;
    this.live = liveCall(ui, 'bases.list', { folder: ui.folder }, ({ type }) => type.startsWith('project.'));
  }

  draw(): Line[] {
    const all = this.live.get()?.filter(isNoteworthy) ?? [];
    const shown = all.slice(0, all.length > MOST_LINES ? MOST_LINES - 1 : MOST_LINES);
    const lines = shown.map((base) => [
      span(` ${this.ui.folder ? '' : `${basename(base.project)}: `}${describeUpstream(base)}`, 'warn'),
      ...(base === this.first('behind') ? [span(`  ${KEYS.updateBase}`, 'accent'), span(' update', 'faint')] : []),
      ...(base === this.first('ahead') ? [span(`  ${KEYS.pushBase}`, 'accent'), span(' push', 'faint')] : []),
    ]);
    const rest = span(
      ` ${all.length - shown.length} more bases are not level; ${KEYS.commands[0]} has their commands`,
      'warn',
    );
    return all.length > shown.length ? [...lines, [rest]] : lines;
  }

  actions(): Action[] {
    const { ui } = this;
    return (this.live.value ?? []).flatMap((base) => {
      const { project: folder, branch, upstream } = base;
      const run = async (name: 'bases.update' | 'bases.push') =>
        ui.say((await ui.call(name, { folder, branch, env: ui.host.env })).outcome);
      return available([
        base.behind > 0 && {
          keys: base === this.first('behind') ? KEYS.updateBase : [],
          label: `Update ${branch} from ${upstream}`,
          run: () => run('bases.update'),
        },
        canPush(base) && {
          keys: base === this.first('ahead') ? KEYS.pushBase : [],
          label: `Push ${branch} to ${upstream}`,
          run: () => confirm(ui, `Push ${branch}?`, `${describeUpstream(base)}.`, () => run('bases.push')),
        },
      ]);
    });
  }

  private first(gap: 'ahead' | 'behind') {
    return this.live.value?.find((base) => (gap === 'ahead' ? canPush(base) : base.behind > 0));
  }
}
