import type { Output } from '../../../../src/clients/shared/client.ts';
import { describePlace, placeComments, placeOf } from '../../../../src/clients/shared/line-comments.ts';
import type { PatchedFile } from '../../../../src/lib/patch/read.ts';
import { plural } from '../../../../src/lib/text/quantities.ts';
import { pickFrom } from '../../dialogs/picker.ts';
import { prompt } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { type Live, liveCall } from '../../live.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { clip, type Line, span } from '../../text/line.ts';
import { hang, paragraphs } from '../../text/wrap.ts';
import type { Action, Ui } from '../../ui.ts';
import type { LineRow, Row } from './patch.ts';

type Job = Output<'jobs.get'>;

const MOST_SHOWN_ELSEWHERE = 3;
const NONE: never[] = [];
const BAR = [span('     ┃ ', 'warn')];

/** The comments on a diff's lines that have yet to be sent. */
export class Review {
  private readonly ui: Ui;
  private readonly id: string;
  private readonly job: Live<Job>;
  private readonly comments;
  private readonly place = memoizeLast(placeComments);

  constructor(ui: Ui, id: string, job: Live<Job>) {
    this.job = job;
    this.ui = ui;
    this.id = id;
    this.comments = liveCall(ui, 'review.list', { id }, ({ jobId, type }) => jobId === id && type === 'review.changed');
  }

  drawUnder(files: PatchedFile[], row: Row, width: number): Line[] {
    const own = row.kind === 'line' ? this.placedIn(files).byLine.get(row.line) : undefined;
    return (own ?? []).flatMap(({ text }) => hang(paragraphs(text, width - 7, 'warn'), BAR, BAR));
  }

  /** Those whose line the diff does not show. */
  drawElsewhere(files: PatchedFile[], width: number): Line[] {
    const { elsewhere } = this.placedIn(files);
    const shown = elsewhere.slice(0, MOST_SHOWN_ELSEWHERE);
    const more = elsewhere.length - shown.length;
    return [
      ...shown.map((one) => [span(`┃ ${describePlace(one)}, not in this diff: `, 'faint'), span(one.text, 'warn')]),
      ...(more > 0 ? [[span(`┃ and ${more} more; ${KEYS.takeAway} lists them all`, 'faint')]] : []),
    ].map((line) => clip(line, width));
  }

  /** For the border, which is in sight wherever the diff is scrolled to. */
  drawUnsent(): Line {
    const count = this.comments.value?.length ?? 0;
    const posts = this.job.value?.pullRequest?.continued ? `${KEYS.postReview} posts or ` : '';
    return count > 0 ? [span(`${posts}${KEYS.sendReview} sends ${plural(count, 'comment')}`, 'warn')] : [];
  }

  /** `fromCursor` are the rows from the cursor's on that can take a comment. */
  actions(current: Row | undefined, fromCursor: () => Row[]): Action[] {
    const { ui, id } = this;
    const all = this.comments.value ?? [];
    const add = {
      keys: KEYS.comment,
      label: 'Comment on a line',
      hint: 'comment',
      run: () => {
        const rows = fromCursor();
        return current?.kind === 'line' && rows[0] === current ? this.write(current) : this.chooseLine(rows);
      },
    };
    if (all.length === 0) return [add];
    const send = () =>
      prompt(ui, {
        title: `Send ${plural(all.length, 'comment')} to its agent`,
        help: 'With a word on the whole, if you like.',
        purpose: `review of ${id}`,
        submit: (text) => ui.call('review.send', { id, text, env: ui.host.env }),
      });
    const remove = () =>
      pickFrom(ui, 'Delete a comment', all, (one) => ({
        label: `${describePlace(one)} ${one.text}`,
        run: () => ui.call('review.remove', { id, comment: one.id }),
      }));
    const edit = () =>
      pickFrom(ui, 'Edit a comment', all, (one) => ({
        label: `${describePlace(one)} ${one.text}`,
        run: () =>
          prompt(ui, {
            title: describePlace(one),
            text: one.text,
            purpose: `line comment ${id} ${one.id}`,
            submit: (text) => ui.call('review.edit', { id, comment: one.id, text }),
          }),
      }));
    const pull = this.job.value?.pullRequest;
    const post = () =>
      prompt(ui, {
        title: `Post ${plural(all.length, 'comment')} on pull request #${pull?.number}`,
        help: 'They go to GitHub in your name, with a word on the whole if you like.',
        purpose: `review of ${id}`,
        submit: (text) => ui.call('review.post', { id, text, shown: all.map((one) => one.id), env: ui.host.env }),
      });
    const posting = {
      keys: KEYS.postReview,
      label: 'Post the review on GitHub',
      hint: `post ${all.length}`,
      run: post,
    };
    return [
      ...(pull?.continued ? [posting] : []),
      { keys: KEYS.editComment, label: 'Edit a comment', run: edit },
      { keys: KEYS.sendReview, label: 'Send the review', hint: `send ${all.length}`, run: send },
      add,
      { keys: KEYS.takeAway, label: 'Delete a comment', run: remove },
    ];
  }

  private placedIn(files: PatchedFile[]) {
    return this.place(files, this.comments.get() ?? NONE);
  }

  private chooseLine(rows: Row[]): void {
    const lines = rows.filter((row) => row.kind === 'line');
    pickFrom(this.ui, 'Comment on which line? Type its number or some of it', lines, (row) => {
      const { path, line } = placeOf(row.file, row.line);
      return {
        label: `${line} ${row.line.mark} ${row.line.text.slice(0, 200).trim()}`,
        note: path,
        run: () => this.write(row),
      };
    });
  }

  private write({ file, line }: LineRow): void {
    const { ui, id } = this;
    const place = placeOf(file, line);
    prompt(ui, {
      title: describePlace(place),
      help: line.mark + line.text.slice(0, 200),
      purpose: `line comment ${id} ${JSON.stringify(place)}`,
      submit: (text) => ui.call('review.add', { id, ...place, text }),
    });
  }
}
