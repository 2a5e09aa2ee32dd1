import { Fragment, type KeyboardEvent, memo, useEffect, useMemo, useState, useSyncExternalStore } from 'react';
import type { Hunk, PatchedFile, PatchLine } from '../../../../lib/patch/read.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { visible } from '../../../../lib/text/visible.ts';
import { runsOf } from '../../../shared/changed-words.ts';
import type { Piece, piecesOf } from '../../../shared/diff-colours.ts';
import {
  describePlace,
  type LineComment,
  lineInNewFile,
  type Place,
  placeComments,
  placeOf,
} from '../../../shared/line-comments.ts';
import { Button } from '../../parts/basics.tsx';
import { type DiffScope, Drop, editorAddress } from './diff-edits.tsx';
import { Comment, CommentForm, CommentsElsewhere, useOpenComments } from './review.tsx';

const LINES_AT_ONCE = 400;
const LONGEST_LINE = 5000;
const LOOKS = { '+': 'plus', '-': 'minus', ' ': 'same' };
const WIDE = matchMedia('(min-width: 1100px)');

const onResize = (notify: () => void) => {
  WIDE.addEventListener('change', notify);
  return () => WIDE.removeEventListener('change', notify);
};

/** Undefined until the grammars have come. The lines do not wait for them, and can be read without. */
function useColours() {
  const [colours, setColours] = useState<{ piecesOf: typeof piecesOf }>();
  useEffect(() => void import('../../../shared/diff-colours.ts').then(setColours, () => {}), []);
  return colours?.piecesOf;
}

/** A file's hunks, with each comment under its line. */
export function Lines({ scope, file, comments }: { scope: DiffScope; file: PatchedFile; comments: LineComment[] }) {
  const [most, setMost] = useState(LINES_AT_ONCE);
  const { open, chosen, choose, close } = useOpenComments(scope.id, file);
  const isSplit = useSyncExternalStore(onResize, () => WIDE.matches) && !file.isWhole;
  const colour = useColours();
  const { shown, indexes, left } = useMemo(() => layOut(file, most, isSplit), [file, most, isSplit]);
  const { byLine, elsewhere } = placeComments([file], comments);
  const unshown = [...byLine].flatMap(([line, own]) => (indexes.has(line) ? [] : own));
  const forms = placeComments([file], scope.takesComments ? open : []);
  const formsAway = [...forms.byLine].flatMap(([line, own]) => (indexes.has(line) ? [] : own)).concat(forms.elsewhere);
  const drawForm = (place: Place, more: { editor?: string; isAway?: boolean }) => (
    <CommentForm
      key={describePlace(place)}
      id={scope.id}
      {...{ place, ...more }}
      isChosen={place === chosen}
      close={() => close(place)}
    />
  );
  const columns = isSplit ? 4 : 2;

  function drawBelow(hunk: Hunk, line: PatchLine) {
    const [own, written] = [byLine.get(line) ?? [], forms.byLine.get(line) ?? []];
    if (own.length + written.length === 0) return null;
    const place = placeOf(file, line);
    const editor = editorAddress(scope, file, lineInNewFile(hunk, indexes.get(line) ?? 0));
    return (
      <tr key={line.mark} className="below">
        {isSplit && !place.isOld && <td colSpan={2} />}
        <td colSpan={2}>
          {own.map((comment) => (
            <Comment key={comment.id} id={scope.id} comment={comment} />
          ))}
          {written.map((begun) => drawForm(begun, { editor }))}
        </td>
        {isSplit && place.isOld && <td colSpan={2} />}
      </tr>
    );
  }
  function drawSide(hunk: Hunk, line: PatchLine | undefined, isOldSide: boolean) {
    if (!line) return <td colSpan={2} className="blank" />;
    // The old side of a partial diff is not the base, so its lines have no place.
    const isFree = scope.takesComments && !((scope.sinceReview || scope.sinceStart) && line.mark === '-');
    const index = indexes.get(line) ?? 0;
    return <Side {...{ file, hunk, index, isOldSide, colour }} choose={isFree ? choose : undefined} />;
  }

  return (
    <>
      <CommentsElsewhere id={scope.id} comments={[...elsewhere, ...unshown]} />
      {formsAway.map((place) => drawForm(place, { isAway: true }))}
      {shown.length > 0 && (
        <table className={isSplit ? 'split' : undefined} onKeyDown={moveAmongNumbers}>
          <colgroup>
            <col className="numbers" />
            <col />
            {isSplit && <col className="numbers" />}
            {isSplit && <col />}
          </colgroup>
          {shown.map(({ hunk, rows }) => (
            <tbody key={hunk.lines[0]?.oldNumber ?? 0}>
              {!file.isWhole && (
                <tr className="hunk">
                  <td colSpan={columns}>
                    <div>
                      <span>{visible(hunk.header)}</span>
                      <Drop scope={scope} file={file} hunk={hunk}>
                        Drop
                      </Drop>
                    </div>
                  </td>
                </tr>
              )}
              {rows.map(([before, after]) => (
                <Fragment key={`${before?.oldNumber} ${after?.number}`}>
                  <tr>
                    {isSplit && drawSide(hunk, before, true)}
                    {drawSide(hunk, isSplit ? after : (after ?? before), false)}
                  </tr>
                  {[...new Set([before, after])].map((line) => line && drawBelow(hunk, line))}
                </Fragment>
              ))}
            </tbody>
          ))}
        </table>
      )}
      {left > 0 && (
        <Button className="rest" onClick={() => setMost(most + 5 * LINES_AT_ONCE)}>
          Show more of the other {plural(left, 'line')}
        </Button>
      )}
    </>
  );
}

type Row = [before: PatchLine | undefined, after: PatchLine | undefined];

/** The first rows of a file. `indexes` has the place in its hunk of each line that they show. */
function layOut({ hunks }: PatchedFile, most: number, isSplit: boolean) {
  const shown: { hunk: Hunk; rows: Row[] }[] = [];
  const indexes = new Map<PatchLine, number>();
  let room = most;
  for (const hunk of hunks) {
    if (room === 0) break;
    const rows = rowsOf(hunk, isSplit).slice(0, room);
    const inRows = new Set(rows.flat());
    for (const [index, line] of hunk.lines.entries()) if (inRows.has(line)) indexes.set(line, index);
    shown.push({ hunk, rows });
    room -= rows.length;
  }
  return { shown, indexes, left: hunks.reduce((sum, { lines }) => sum + lines.length, 0) - indexes.size };
}

function rowsOf({ lines }: Hunk, isSplit: boolean): Row[] {
  if (!isSplit) return lines.map((line) => (line.mark === '-' ? [line, undefined] : [undefined, line]));
  return runsOf(lines).flatMap((run): Row[] => {
    if ('mark' in run) return [[run, run]];
    const length = Math.max(run.removed.length, run.added.length);
    return Array.from({ length }, (_, at) => [run.removed[at], run.added[at]]);
  });
}

/** Tab stops at the first line of each hunk, and the arrows go from line to line. */
function moveAmongNumbers(event: KeyboardEvent<HTMLTableElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const numbers = [...event.currentTarget.querySelectorAll<HTMLElement>('.number button')];
  const at = numbers.indexOf(event.target as HTMLElement);
  if (at === -1) return;
  event.preventDefault();
  numbers[at + step]?.focus();
}

interface SideProps {
  file: PatchedFile;
  hunk: Hunk;
  index: number;
  isOldSide: boolean;
  colour: typeof piecesOf | undefined;
  choose: ((place: Place) => void) | undefined;
}

const Side = memo(function Side({ file, hunk, index, isOldSide, colour, choose }: SideProps) {
  const line = hunk.lines[index] as PatchLine;
  const { mark, text, lacksNewline } = line;
  const place = placeOf(file, line);
  const number = isOldSide ? line.oldNumber : place.line;
  const unseen = text.length - LONGEST_LINE;
  const pieces = unseen > 0 || !colour ? [{ text: text.slice(0, LONGEST_LINE) }] : colour(file.name, hunk, index);
  return (
    <>
      <td className={`number ${LOOKS[mark]}`}>
        {choose ? (
          <Button
            aria-label={`${mark === '-' ? 'Removed line' : 'Line'} ${number}`}
            tabIndex={index === 0 ? 0 : -1}
            onClick={() => choose(place)}
          >
            {number}
          </Button>
        ) : (
          number
        )}
      </td>
      <td className={`text ${LOOKS[mark]}`}>
        {pieces.map((piece, at) => drawPiece(piece, at, at === pieces.length - 1))}
        {unseen > 0 && <small> … {plural(unseen, 'more character')}</small>}
        {lacksNewline && <small> no newline at the end</small>}
      </td>
    </>
  );
});

function drawPiece({ text, syntax, isChanged }: Piece, key: number, isLast: boolean) {
  const shown = visible(isLast ? text.replace(/\r$/, '') : text);
  const Tag = isChanged ? 'mark' : 'span';
  return syntax || isChanged ? (
    <Tag key={key} data-syntax={syntax}>
      {shown}
    </Tag>
  ) : (
    shown
  );
}
