import { html, parse } from 'diff2html';
import type { DiffFile } from 'diff2html/lib/types';
import 'diff2html/bundles/css/diff2html.min.css';
import './diff.css';
import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from 'react';
import { sectionsOf } from '../../../../text/patch.ts';
import { plural } from '../../../../text/quantities.ts';
import { type Change, useLive } from '../../data/live.ts';
import { Empty, Fault, Loaded } from '../../parts/basics.tsx';

/** Files that would make the first answer longer come when they are scrolled to. */
const FIRST_ANSWER = 100_000;
/** And one with more changed lines than this only when it is asked for, unless it is the first. */
const BIG_LINES = 1500;
const LINES_AT_ONCE = 400;
const LONGEST_LINE = 3000;
const WIDE = matchMedia('(min-width: 1000px)');

const onResize = (notify: () => void) => {
  WIDE.addEventListener('change', notify);
  return () => WIDE.removeEventListener('change', notify);
};

export function Diff({ id }: { id: string }) {
  const isChange: Change = ({ jobId, type }) => jobId === id && (type === 'job.state' || type === 'tool.finished');
  return (
    <Loaded from={useLive('jobs.diff', { id, longest: FIRST_ANSWER }, isChange)}>
      {({ files, patch }) => {
        if (!patch) return <Empty>It has changed nothing so far.</Empty>;
        const sizes = new Map(files.map((file) => [file.path, file]));
        return sectionsOf(patch).map((section, index) => (
          <FileDiff key={section.split('\n', 1)[0]} {...{ id, section, sizes, isChange }} isFirst={index === 0} />
        ));
      }}
    </Loaded>
  );
}

interface Props {
  id: string;
  section: string;
  sizes: Map<string, { added: number | null; removed: number | null }>;
  isFirst: boolean;
  isChange: Change;
}

function FileDiff({ id, section, sizes, isFirst, isChange }: Props) {
  const [frame, isNear] = useIsNear(isFirst);
  const [isAsked, setIsAsked] = useState(isFirst);
  const heading = useMemo(() => readHeading(section), [section]);
  const { added = 0, removed = 0 } = sizes.get(heading.name) ?? {};
  const lines = (added ?? 0) + (removed ?? 0);
  const isHeldBack = lines > BIG_LINES && !isAsked;
  const isLeftOut = section.includes('\n+++ ') && !section.includes('\n@@ ');
  const fetched = useLive(
    'jobs.diff',
    isLeftOut && isNear && !isHeldBack ? { id, section: section.split('\n', 1)[0] } : undefined,
    isChange,
  );
  const whole = isLeftOut ? fetched.value?.patch : section;
  return (
    <details ref={frame} className="file" open>
      <summary>
        <span>{heading.name}</span>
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
      {isHeldBack ? (
        <button type="button" onClick={() => setIsAsked(true)}>
          Load {plural(lines, 'changed line')}
        </button>
      ) : isNear && whole ? (
        <Lines section={whole} />
      ) : (
        <div className="pending" />
      )}
    </details>
  );
}

function readHeading(section: string): { name: string; note: string } {
  const top = section.split('\n@@ ', 1)[0] ?? '';
  const [{ oldName = '', newName = '', isDeleted, isNew, isRename, isBinary, oldMode, newMode } = {} as DiffFile] =
    parse(`${top}\n@@ -0,0 +0,0 @@\n`);
  const notes = [
    isNew && 'new',
    isDeleted && 'deleted',
    isRename && `was ${oldName}`,
    isBinary && 'binary',
    oldMode && newMode && `mode ${oldMode} → ${newMode}`,
  ];
  return { name: isDeleted ? oldName : newName, note: notes.filter(Boolean).join(', ') };
}

function Lines({ section }: { section: string }) {
  const [most, setMost] = useState(LINES_AT_ONCE);
  const isWide = useSyncExternalStore(onResize, () => WIDE.matches);
  const all = useMemo(() => section.replace(/\n$/, '').split('\n'), [section]);
  const table = useMemo(() => {
    const cut = (line: string) =>
      line.length > LONGEST_LINE
        ? `${line.slice(0, LONGEST_LINE)} … ${line.length - LONGEST_LINE} more characters`
        : line;
    // Marks that turn text round would let a line read as other than it runs.
    const shown = all
      .slice(0, most)
      .map(cut)
      .join('\n')
      .replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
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
      {/* biome-ignore lint/security/noDangerouslySetInnerHtml: diff2html escapes every line and name, and no script could run under the page's policy. */}
      <div dangerouslySetInnerHTML={{ __html: table }} />
      {all.length > most && (
        <button type="button" onClick={() => setMost(most + 5 * LINES_AT_ONCE)}>
          Show more of the other {all.length - most} lines
        </button>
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
