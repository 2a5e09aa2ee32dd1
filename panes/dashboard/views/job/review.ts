import { plural } from '../../../../src/lib/text/quantities.ts';
import { pickFrom } from '../../dialogs/picker.ts';
import { prompt } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { liveCall } from '../../live.ts';
import { type Line, span } from '../../text/line.ts';
import { hang, paragraphs } from '../../text/wrap.ts';
import type { Action, Ui } from '../../ui.ts';
import type { Row } from './patch.ts';

type LineRow = Row & { kind: 'line' };
const MOST_CHOICES = 5000;

/** The comments on a diff's lines that have yet to be sent. */
export class Review {
  private readonly ui: Ui;
  private readonly id: string;
  private readonly comments;

  constructor(ui: Ui, id: string) {
    this.ui = ui;
    this.id = id;
    this.comments = liveCall(ui, 'review.list', { id }, ({ jobId, type }) => jobId === id && type === 'review.changed');
  }

  drawUnder(row: Row, width: number): Line[] {
    const place = row.kind === 'line' ? placeOf(row) : undefined;
    const own =
      this.comments
        .get()
        ?.filter(({ path, line, isOld }) => path === place?.path && line === place.line && isOld === place.isOld) ?? [];
    return own.flatMap(({ text }) => hang(paragraphs(text, width - 7, 'warn'), [span('     ┃ ', 'warn')]));
  }

  /** `rowsInSight` begins at the top of the screen. */
  actions(rowsInSight: () => Row[]): Action[] {
    const { ui, id } = this;
    const all = this.comments.value ?? [];
    const add = {
      keys: KEYS.comment,
      label: 'Comment on a line',
      hint: 'comment',
      run: () => this.chooseLine(rowsInSight()),
    };
    if (all.length === 0) return [add];
    const send = () =>
      prompt(ui, {
        title: `Send ${plural(all.length, 'comment')} to its agent`,
        help: 'With a word on the whole, if you like.',
        submit: (text) => ui.call('review.send', { id, text, env: ui.host.env }),
      });
    const drop = () =>
      pickFrom(ui, 'Drop a comment', all, (one) => ({
        label: `${one.path}:${one.line} ${one.text}`,
        run: () => ui.call('review.remove', { id, comment: one.id }),
      }));
    return [
      add,
      { keys: KEYS.sendReview, label: 'Send the review', hint: `send ${all.length}`, run: send },
      { keys: KEYS.takeAway, label: 'Drop a comment', run: drop },
    ];
  }

  private chooseLine(rows: Row[]): void {
    const { ui, id } = this;
    const lines = rows.filter((row): row is LineRow => row.kind === 'line' && !row.text.startsWith('\\'));
    pickFrom(ui, 'Comment on which line? Type its number or some of it', lines.slice(0, MOST_CHOICES), (row) => {
      const place = placeOf(row);
      const write = () =>
        prompt(ui, {
          title: `${place.path}:${place.line}`,
          help: row.text.slice(0, 200),
          submit: (text) => ui.call('review.add', { id, ...place, text }),
        });
      return {
        label: `${place.line} ${row.text.charAt(0)} ${row.text.slice(1, 200).trim()}`,
        note: place.path,
        run: write,
      };
    });
  }
}

function placeOf({ file, number, oldNumber }: LineRow) {
  return number === undefined
    ? { path: file.oldName, line: oldNumber, isOld: true }
    : { path: file.name, line: number, isOld: false };
}
