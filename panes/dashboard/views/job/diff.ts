import type { piecesOf } from '../../../../src/clients/shared/diff-colours.ts';
import { repositoryHeadings } from '../../../../src/clients/shared/job-extras.ts';
import { changesDiff } from '../../../../src/clients/shared/live.ts';
import type { PatchedFile } from '../../../../src/lib/patch/read.ts';
import { plural } from '../../../../src/lib/text/quantities.ts';
import { pick } from '../../dialogs/picker.ts';
import { KEYS } from '../../keys.ts';
import { Live } from '../../live.ts';
import { CursorViewport } from '../../parts/cursor-viewport.ts';
import { List } from '../../parts/list.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { beside, notice } from '../../text/layout.ts';
import { join, type Line, type Size, span, spread } from '../../text/line.ts';
import type { Action, Job, Ui } from '../../ui.ts';
import { editActions } from './diff-edits.ts';
import { drawCounts, drawRow, type Row, readRows } from './patch.ts';
import { Review } from './review.ts';
import type { JobTab } from './tab.ts';

const LONGEST_PATCH = 2_000_000;
const SIDE_BY_SIDE_FROM = 110;
const LIST_WIDTH = 38;
const MOST_ROWS_ABOVE = 4;
const PARTS = {
  whole: { label: 'Show the whole diff', note: '' },
  start: { label: 'Leave out the work that the job began with', note: ', since the job began' },
  review: { label: 'Show what is new since the last review', note: ', since the last review' },
};

/** What a job changes, kept up to date while its agent works. */
export class DiffTab implements JobTab {
  private readonly ui: Ui;
  private readonly job: Live<Job>;
  private readonly diff;
  private readonly read = memoizeLast(readRows);
  private readonly headingsOf = memoizeLast((files: PatchedFile[], repositories: Job['repositories'] = []) =>
    repositoryHeadings(
      files.map(({ name }) => name),
      repositories,
    ),
  );
  private readonly list = new List<PatchedFile>();
  private readonly text = new CursorViewport();
  private readonly review: Review;
  private piecesOf: typeof piecesOf | undefined;
  private part: keyof typeof PARTS = 'whole';

  constructor(ui: Ui, id: string, job: Live<Job>) {
    this.ui = ui;
    this.job = job;
    this.review = new Review(ui, id, job);
    this.diff = new Live(
      ui,
      () =>
        ui.call('jobs.diff', {
          id,
          longest: LONGEST_PATCH,
          sinceReview: this.part === 'review',
          sinceStart: this.part === 'start',
        }),
      changesDiff(id),
    );
    import('../../../../src/clients/shared/diff-colours.ts').then(
      ({ piecesOf }) => {
        this.piecesOf = piecesOf;
        ui.redraw();
      },
      // An upgrade may have replaced the file, and the diff can be read without it.
      () => {},
    );
  }

  private get shown() {
    return this.read(this.diff.value?.patch ?? '');
  }

  draw(size: Size): Line[] {
    const patch = this.diff.get()?.patch;
    if (this.diff.fault || patch === undefined) return notice(this.diff.fault ?? '', size);
    const above = this.review.drawElsewhere(this.shown.files, size.width);
    const rest = { ...size, height: size.height - above.length };
    return [...above, ...(patch ? this.drawPatch(rest) : notice('It has changed nothing so far.', rest))];
  }

  position(): Line {
    const { items, index } = this.list;
    const text = `${index + 1} of ${plural(items.length, 'file')}${PARTS[this.part].note}`;
    return join([this.review.drawUnsent(), this.shown.files.length > 0 && span(text, 'faint')]);
  }

  actions(): Action[] {
    const { files, rows } = this.shown;
    const current = rows[this.text.cursor];
    const index = current ? files.indexOf(current.file) : 0;
    const choices = () => files.map((file) => ({ label: file.name, run: () => this.jumpTo(file) }));
    // The old side of a partial diff is not the base, so its lines have no place.
    const takesComment = (row: Row) => !(this.part !== 'whole' && row.kind === 'line' && row.line.mark === '-');
    return [
      ...this.text.motions(),
      ...this.review.actions(current, () => rows.slice(this.text.cursor).filter(takesComment)),
      {
        keys: KEYS.nextFile,
        label: 'Next file',
        hint: files.length > 1 ? 'next file' : undefined,
        run: () => this.jumpTo(files[index + 1]),
      },
      { keys: KEYS.previousFile, label: 'Previous file', run: () => this.jumpTo(files[Math.max(0, index - 1)]) },
      { keys: KEYS.search, label: 'Find a file', run: () => pick(this.ui, 'Go to', choices()) },
      ...editActions(this.ui, this.job.value, current, this.part !== 'whole'),
      {
        keys: KEYS.filter,
        label: PARTS[this.nextPart()].label,
        run: () => this.turn(),
      },
      { keys: KEYS.copy, label: 'Copy the patch', run: () => this.ui.copy(this.diff.value?.patch ?? '', 'the patch') },
    ];
  }

  private drawPatch(size: Size): Line[] {
    const { files, rows } = this.shown;
    const isWide = size.width >= SIDE_BY_SIDE_FROM;
    const listSize = isWide
      ? { ...size, width: LIST_WIDTH }
      : { ...size, height: files.length > 1 ? Math.min(files.length, MOST_ROWS_ABOVE, size.height >> 2) : 0 };
    const textSize = isWide
      ? { ...size, width: size.width - LIST_WIDTH - 3 }
      : { ...size, height: size.height - listSize.height };

    const headings = this.headingsOf(files, this.job.value?.repositories);
    const text = this.text.draw(rows.length, textSize, (index, isCurrent) => {
      const row = rows[index] as Row;
      const pieces = row.kind === 'line' ? this.piecesOf?.(row.file.name, row.hunk, row.index) : undefined;
      const repository = row.kind === 'heading' ? headings.get(row.file.name) : undefined;
      return [
        ...(repository ? [[span(`In ${repository}`, 'strong')]] : []),
        ...drawRow(row, textSize.width, isCurrent, pieces),
        ...this.review.drawUnder(files, row, textSize.width),
      ];
    });
    this.list.select(files, (file) => file === rows[this.text.cursor]?.file);
    const list = this.list.draw(
      listSize,
      (file) => spread([span(keepEnd(file.name, listSize.width - 12))], drawCounts(file), listSize.width),
      (file) => this.jumpTo(file),
    );
    const divider = () => [span(' │ ', 'border')];
    return isWide ? beside(list, text.map(divider), text) : [...list, ...text];
  }

  private nextPart(): keyof typeof PARTS {
    const job = this.job.value;
    if (this.part === 'whole') return job?.startedFrom ? 'start' : 'review';
    return this.part === 'start' && job?.hasEarlierReview ? 'review' : 'whole';
  }

  private turn(): Promise<void> {
    this.part = this.nextPart();
    this.text.jumpTo(0);
    return this.diff.reload();
  }

  private jumpTo(file: PatchedFile | undefined): void {
    if (file) this.text.jumpTo(this.shown.rows.findIndex((row) => row.file === file));
  }
}

/** Of a path, the file's own name matters most. */
function keepEnd(path: string, length: number): string {
  if (path.length <= length) return path;
  const end = Array.from(path).slice(1 - length);
  return `…${end.join('')}`;
}
