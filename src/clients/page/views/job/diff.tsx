import { html, parse } from 'diff2html';
import type { DiffFile } from 'diff2html/lib/types';
import { oneLine, visible } from '../../../../lib/text/visible.ts';
import type { Change } from '../../../shared/live.ts';
import { useParameter } from '../../data/url.ts';
import { Checkbox } from '../../parts/fields.tsx';
import { CommentForm, lineAt, type Place, Review } from './review.tsx';
import 'diff2html/bundles/css/diff2html.min.css';
import './diff.css';
import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from 'react';
import { sectionsOf } from '../../../../lib/text/patch.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { useLive } from '../../data/live.ts';
import { Button, Empty, Fault, Loaded } from '../../parts/basics.tsx';

/** After the first file, those that would make the first answer longer come when they are scrolled to. */
const FIRST_ANSWER = 100_000;
/** And one with more changed lines than this only when it is asked for, unless it is the first. */
const BIG_LINES = 1500;
const LINES_AT_ONCE = 400;
const NEW_FILES: Record<string, string> = { 100755: 'new, executable', 120000: 'new link', 160000: 'new submodule' };
const WIDE = matchMedia('(min-width: 1000px)');

const onResize = (notify: () => void) => {
  WIDE.addEventListener('change', notify);
  return () => WIDE.removeEventListener('change', notify);
};

interface DiffProps {
  id: string;
  hasEarlierReview: boolean;
  takesComments: boolean;
}

export function Diff({ id, hasEarlierReview, takesComments }: DiffProps) {
  const isChange: Change = ({ jobId, type }) => jobId === id && (type === 'job.state' || type === 'tool.finished');
  const [since, setSince] = useParameter('since');
  const sinceReview = hasEarlierReview && since === 'review';
  return (
    <>
      {hasEarlierReview && (
        <Checkbox
          label="Only since the last review"
          checked={sinceReview}
          onChange={({ target }) => setSince(target.checked ? 'review' : '')}
        />
      )}
      <Loaded from={useLive('jobs.diff', { id, sinceReview, longest: FIRST_ANSWER, sparesFirst: true }, isChange)}>
        {({ files, patch }) => {
          if (!patch) return <Empty>It has changed nothing {sinceReview ? 'since' : 'so far'}.</Empty>;
          const sizes = new Map(files.map((file) => [file.path, file]));
          return sectionsOf(patch).map((section, index) => (
            <FileDiff
              key={topOf(section)}
              {...{ id, sinceReview, takesComments, section, sizes, isChange }}
              isFirst={index === 0}
            />
          ));
        }}
      </Loaded>
      {takesComments && <Review id={id} />}
    </>
  );
}

interface Props {
  id: string;
  section: string;
  sizes: Map<string, { added: number | null; removed: number | null }>;
  sinceReview: boolean;
  takesComments: boolean;
  isFirst: boolean;
  isChange: Change;
}

function FileDiff({ id, sinceReview, takesComments, section, sizes, isFirst, isChange }: Props) {
  const [frame, isNear] = useIsNear(isFirst);
  const [isAsked, setIsAsked] = useState(isFirst);
  const [place, setPlace] = useState<Omit<Place, 'path'>>();
  const heading = useMemo(() => readHeading(section), [section]);
  const isLeftOut = section.includes('\n+++ ') && !section.includes('\n@@ ');
  // The sizes count a renamed file as a new one.
  const { added = 0, removed = 0 } = (isLeftOut ? sizes.get(heading.name) : countLines(section)) ?? {};
  const lines = (added ?? 0) + (removed ?? 0);
  const isHeldBack = lines > BIG_LINES && !isAsked;
  const fetched = useLive(
    'jobs.diff',
    isLeftOut && isNear && !isHeldBack ? { id, sinceReview, section: topOf(section) } : undefined,
    isChange,
  );
  const whole = isLeftOut ? fetched.value?.patch : section;
  return (
    <details ref={frame} className="file" open>
      <summary>
        <span>{oneLine(heading.name)}</span>
        <span className="faint">
          {heading.note}{' '}
          {lines > 0 && (
            <>
              <span className="good">+{added}</span> <span className="bad">−{removed}</span>
            </>
          )}
        </span>
      </summary>
      <Fault>{fetched.fault}</Fault>
      {isHeldBack && <Button onClick={() => setIsAsked(true)}>Load {plural(lines, 'changed line')}</Button>}
      {!isHeldBack &&
        (isNear && whole ? (
          <Lines section={whole} onLine={(line) => takesComments && !(sinceReview && line.isOld) && setPlace(line)} />
        ) : (
          <div className="pending" />
        ))}
      {takesComments && !place && (
        <Button className="unseen" onClick={() => setPlace({ line: 1 })}>
          Comment on a line of {oneLine(heading.name)}
        </Button>
      )}
      {place && (
        <CommentForm
          id={id}
          place={{ path: heading.name, ...place }}
          oldPath={heading.oldName}
          close={() => setPlace(undefined)}
        />
      )}
    </details>
  );
}

/** A file that becomes a link has two parts, which differ only from their second line on. */
const topOf = (section: string) => section.split('\n', 2).join('\n');

function countLines(section: string) {
  const hunks = section.slice(section.search(/\n@@ |$/));
  return { added: hunks.split('\n+').length - 1, removed: hunks.split('\n-').length - 1 };
}

function readHeading(section: string): { name: string; oldName: string; note: string } {
  const top = section.split('\n@@ ', 1)[0] ?? '';
  const [file = {} as DiffFile] = parse(`${top}\n@@ -0,0 +0,0 @@\n`);
  const { oldName = '', newName = '', isDeleted, isNew, isRename, isBinary, oldMode, newMode, newFileMode = '' } = file;
  const notes = [
    isNew && (NEW_FILES[newFileMode] ?? 'new'),
    isDeleted && 'deleted',
    isRename && `was ${oneLine(oldName)}`,
    isBinary && 'binary',
    oldMode && newMode && `mode ${oldMode} → ${newMode}`,
  ];
  return { name: isDeleted ? oldName : newName, oldName, note: notes.filter(Boolean).join(', ') };
}

function Lines({ section, onLine }: { section: string; onLine(line: Omit<Place, 'path'>): void }) {
  const [most, setMost] = useState(LINES_AT_ONCE);
  const isWide = useSyncExternalStore(onResize, () => WIDE.matches);
  const all = useMemo(() => section.replace(/\n$/, '').split('\n'), [section]);
  const table = useMemo(() => {
    // diff2html would take a lone carriage return for the end of its line, and drop the rest.
    const shown = visible(
      all
        .slice(0, most)
        .join('\n')
        .replace(/\r(?=\n|$)/g, ''),
    );
    return html(shown, {
      drawFileList: false,
      outputFormat: isWide ? 'side-by-side' : 'line-by-line',
      colorScheme: 'auto' as never,
      maxLineLengthHighlight: 300,
    });
  }, [all, most, isWide]);
  if (!section.includes('\n@@ ')) return null;
  return (
    <>
      <div
        // biome-ignore lint/security/noDangerouslySetInnerHtml: diff2html escapes every line and name, and no script could run under the page's policy.
        dangerouslySetInnerHTML={{ __html: table }}
        onClickCapture={({ target }) => {
          const line = lineAt(target);
          if (!line) return;
          onLine(line);
          // The form covers the lower half of a phone.
          scrollBy(0, Math.max(0, (target as Element).getBoundingClientRect().top - innerHeight / 4));
        }}
      />
      {all.length > most && (
        <Button onClick={() => setMost(most + 5 * LINES_AT_ONCE)}>
          Show more of the other {all.length - most} lines
        </Button>
      )}
    </>
  );
}

/** Stays true once the element has come near the screen. */
function useIsNear(atOnce: boolean) {
  const element = useRef<HTMLDetailsElement>(null);
  const [isNear, setIsNear] = useState(atOnce);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setIsNear(true),
      { rootMargin: '600px' },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, isNear] as const;
}
