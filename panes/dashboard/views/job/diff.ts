import { plural } from '../../../../src/lib/text/quantities.ts';
import { pick } from '../../dialogs/picker.ts';
import { KEYS } from '../../keys.ts';
import { Live } from '../../live.ts';
import { List } from '../../parts/list.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { motions } from '../../parts/navigation.ts';
import { Viewport } from '../../parts/viewport.ts';
import { beside, fill, notice } from '../../text/layout.ts';
import { type Line, type Size, span, spread } from '../../text/line.ts';
import type { Action, Ui } from '../../ui.ts';
import { drawCounts, drawRow, type PatchedFile, type Row, readPatch } from './patch.ts';
import { Review } from './review.ts';
import type { JobTab } from './tab.ts';

const LONGEST_PATCH = 2_000_000;
const SIDE_BY_SIDE_FROM = 110;
const LIST_WIDTH = 38;
const MOST_ROWS_ABOVE = 4;

/** What a job changes, kept up to date while its agent works. */
export class DiffTab implements JobTab {
  private readonly ui: Ui;
  private readonly diff;
  private readonly read = memoizeLast(readPatch);
  private readonly list = new List<PatchedFile>();
  private readonly viewport = new Viewport();
  /** The last files may all be in sight at once, so the text cannot always tell which one is meant. */
  private isFileChosen = false;
  private readonly review: Review;
  private sinceReview = false;

  constructor(ui: Ui, id: string) {
    this.ui = ui;
    this.review = new Review(ui, id);
    this.diff = new Live(
      ui,
      () => ui.call('jobs.diff', { id, longest: LONGEST_PATCH, sinceReview: this.sinceReview }),
      ({ jobId, type }) => jobId === id && (type === 'job.state' || type === 'tool.finished'),
    );
  }

  draw(size: Size): Line[] {
    const patch = this.diff.get()?.patch;
    if (this.diff.fault || !patch)
      return notice(this.diff.fault ?? (patch === undefined ? '' : 'It has changed nothing so far.'), size);
    const { files, rows } = this.read(patch);
    const isWide = size.width >= SIDE_BY_SIDE_FROM;
    const listSize = isWide
      ? { ...size, width: LIST_WIDTH }
      : { ...size, height: files.length > 1 ? Math.min(files.length, MOST_ROWS_ABOVE, size.height >> 2) : 0 };
    const textSize = isWide
      ? { ...size, width: size.width - LIST_WIDTH - 3 }
      : { ...size, height: size.height - listSize.height };

    const shown = this.viewport.draw(
      {
        count: rows.length,
        linesOf: (index) => [
          ...drawRow(rows[index] as Row, textSize.width),
          ...this.review.drawUnder(rows[index] as Row, textSize.width),
        ],
      },
      textSize.height,
    );
    const text = fill(shown, textSize, { wheel: (lines) => this.scroll(lines) });
    this.list.items = files;
    if (!this.isFileChosen) this.list.index = files.findLastIndex(({ row }) => row <= this.viewport.index);
    const list = this.list.draw(
      listSize,
      (file) => spread([span(keepEnd(file.name, listSize.width - 12))], drawCounts(file), listSize.width),
      (file) => this.jumpTo(file),
    );
    const divider = () => [span(' │ ', 'border')];
    return isWide ? beside(list, text.map(divider), text) : [...list, ...text];
  }

  position(): Line {
    const { items, index } = this.list;
    const text = `${index + 1} of ${plural(items.length, 'file')}${this.sinceReview ? ', since the last review' : ''}`;
    return items.length > 0 ? [span(text, 'faint')] : [];
  }

  actions(): Action[] {
    const { items, index } = this.list;
    const choices = () => items.map((file) => ({ label: file.name, run: () => this.jumpTo(file) }));
    return [
      ...motions((lines) => this.scroll(lines), Math.max(1, this.viewport.height - 1)),
      {
        keys: KEYS.nextFile,
        label: 'Next file',
        hint: items.length > 1 ? 'next file' : undefined,
        run: () => this.jumpTo(items[index + 1]),
      },
      { keys: KEYS.previousFile, label: 'Previous file', run: () => this.jumpTo(items[Math.max(0, index - 1)]) },
      { keys: KEYS.search, label: 'Find a file', run: () => pick(this.ui, 'Go to', choices()) },
      ...this.review.actions(() =>
        this.read(this.diff.value?.patch ?? '')
          .rows.slice(this.viewport.index)
          .filter((row) => !(this.sinceReview && row.kind === 'line' && row.number === undefined)),
      ),
      {
        keys: KEYS.filter,
        label: this.sinceReview ? 'Show the whole diff' : 'Show what is new since the last review',
        run: () => this.turn(),
      },
      { keys: KEYS.copy, label: 'Copy the patch', run: () => this.ui.copy(this.diff.value?.patch ?? '', 'the patch') },
    ];
  }

  private turn(): Promise<void> {
    this.sinceReview = !this.sinceReview;
    this.viewport.jumpTo(0);
    return this.diff.reload();
  }

  private scroll(lines: number): void {
    this.isFileChosen = false;
    this.viewport.scroll(lines);
  }

  private jumpTo(file: PatchedFile | undefined): void {
    if (!file) return;
    this.isFileChosen = true;
    this.list.index = this.list.items.indexOf(file);
    this.viewport.jumpTo(file.row);
  }
}

/** Of a path, the file's own name matters most. */
function keepEnd(path: string, length: number): string {
  if (path.length <= length) return path;
  const end = Array.from(path).slice(1 - length);
  return `…${end.join('')}`;
}
