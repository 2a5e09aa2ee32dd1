import { ChevronDown, ChevronRight, Pencil, Trash2 } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import { type PatchedFile, readPatch } from '../../../../lib/patch/read.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { oneLine } from '../../../../lib/text/visible.ts';
import { type LineComment, lineInNewFile } from '../../../shared/line-comments.ts';
import { changesDiff } from '../../../shared/live.ts';
import { useLive } from '../../data/live.ts';
import { Button, Fault } from '../../parts/basics.tsx';
import { type DiffScope, Drop, editorAddress } from './diff-edits.tsx';
import { Lines } from './diff-lines.tsx';
import { CommentsElsewhere } from './review.tsx';

/** A file with more changed lines than this is shown only when it is asked for, unless it is the first. */
const BIG_LINES = 1500;

/** A file that becomes a link has two parts, which differ only from their second line on. */
export const topOf = ({ header }: PatchedFile) => header.split('\n', 2).join('\n');

interface Props {
  scope: DiffScope;
  /** As the first answer has it, which may be without its hunks. */
  listed: PatchedFile;
  size: { added: number | null; removed: number | null } | undefined;
  comments: LineComment[];
  isFirst: boolean;
}

export function FileDiff({ scope, listed, size, comments, isFirst }: Props) {
  const { id, sinceReview, sinceStart } = scope;
  const [frame, isNear] = useIsNear(isFirst);
  const [isAsked, setIsAsked] = useState(isFirst);
  const [isOpen, setIsOpen] = useState(true);
  const changed = (size?.added ?? 0) + (size?.removed ?? 0);
  const isHeldBack = changed > BIG_LINES && !isAsked;
  const isWanted = isNear && !isHeldBack;
  const fetched = useLive(
    'jobs.diff',
    listed.isAbridged && isWanted ? { id, sinceReview, sinceStart, section: topOf(listed) } : undefined,
    changesDiff(id),
  );
  const patch = fetched.value?.patch;
  const file = useMemo(() => (listed.isAbridged ? readPatch(patch ?? '')[0] : listed), [listed, patch]);
  const [first] = file?.hunks ?? [];
  const name = oneLine(listed.name);
  const editor = editorAddress(scope, listed, first && lineInNewFile(first, 0));
  return (
    <article ref={frame} className="file" aria-label={name}>
      <header>
        <Button className="name" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
          {isOpen ? <ChevronDown /> : <ChevronRight />}
          <span>
            <code>{name}</code> <small>{oneLine(listed.note)}</small>
          </span>
        </Button>
        {changed > 0 && (
          <small className="counts">
            <span className="good">+{size?.added}</span> <span className="bad">−{size?.removed}</span>
          </small>
        )}
        {editor && (
          <Link className="button" href={editor} aria-label={`Edit ${name}`} title="Edit this file">
            <Pencil />
          </Link>
        )}
        <Drop scope={scope} file={listed}>
          <Trash2 />
        </Drop>
      </header>
      <div hidden={!isOpen}>
        <Fault>{fetched.fault}</Fault>
        {isWanted && file ? (
          <Lines scope={scope} file={file} comments={comments} />
        ) : (
          <CommentsElsewhere id={id} comments={comments} />
        )}
        {isHeldBack && (
          <Button className="rest" onClick={() => setIsAsked(true)}>
            Load {plural(changed, 'changed line')}
          </Button>
        )}
        {!isHeldBack && !(isNear && file) && <div className="pending" />}
      </div>
    </article>
  );
}

/** Stays true once the element has come near the screen. */
function useIsNear(atOnce: boolean) {
  const element = useRef<HTMLElement>(null);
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
