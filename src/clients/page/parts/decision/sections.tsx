import { Bot, CircleCheck, CircleDashed, CircleDollarSign, CircleX, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ListedFile, Section } from '../../../../core/decisions/sections.ts';
import { oneLine, visible } from '../../../../lib/text/visible.ts';
import type { Decision } from '../../data/api.ts';
import { to } from '../../data/url.ts';
import { capitalized } from '../../data/words.ts';
import { Fact, Notes } from '../basics.tsx';
import { Code, Markdown } from '../markdown.tsx';

const LONG = { lines: 12, characters: 700 };
/** On a folded card. A flagged file is always listed. */
const FEW_FILES = 4;
/** The page has a link in place of this advice. */
const SEE_DIFF = /See: muxcrew diff (\w+)(?: --since-(review|start))?$/;
const CHECKS = {
  passed: { icon: CircleCheck, tone: 'good' },
  failed: { icon: CircleX, tone: 'bad' },
  none: { icon: CircleDashed, tone: 'warn' },
} as const;

/** Whether a folded card shows only its start. */
export function isLong(section: Section, decision: Decision): boolean {
  const { kind, text } = section;
  if (isAside(section, decision)) return false;
  return (
    (kind === 'code' || kind === 'summary') && (text.length > LONG.characters || text.split('\n').length > LONG.lines)
  );
}

/** A commit message mostly repeats what the agent says. */
const isAside = (section: Section, { kind }: Decision) =>
  kind === 'merge' && section.kind === 'code' && section.heading;

interface Props {
  section: Section;
  decision: Decision;
  isFolded: boolean;
}

export function CardSection({ section, decision, isFolded }: Props) {
  const fold = isFolded && isLong(section, decision) ? 'folded' : '';
  switch (section.kind) {
    case 'warning':
      return <Notes texts={[visible(section.text)]} look={'isBlocker' in section ? 'bad' : 'warn'} />;
    case 'note': {
      const [, id, since] = SEE_DIFF.exec(section.text) ?? [];
      return (
        <Fact icon={Info}>
          {visible(section.text.replace(SEE_DIFF, ''))}
          {id && (
            <Link href={`/jobs/${id}/diff${since ? `?since=${since}` : ''}`}>
              {since ? 'Read only that' : 'Read its diff'}
            </Link>
          )}
        </Fact>
      );
    }
    case 'cost':
      return <Fact icon={CircleDollarSign}>{visible(section.text)}</Fact>;
    case 'check':
      return <Fact {...CHECKS[section.state]}>{visible(section.text)}</Fact>;
    case 'files':
      return <Files {...section} jobId={decision.jobId} isFolded={isFolded} />;
    case 'summary':
      // Always framed and captioned, so that an agent's words cannot pass for muxcrew's.
      return (
        <figure className={`agent-says ${fold}`}>
          <figcaption>
            <Bot />
            {section.heading ?? (decision.kind === 'plan' ? "The agent's plan" : 'The agent says')}
          </figcaption>
          <Markdown text={section.text} />
        </figure>
      );
    case 'code':
      if (isFolded && isAside(section, decision))
        return (
          <details className="more aside">
            <summary>{section.heading}</summary>
            <Code text={section.text} />
          </details>
        );
      return (
        <figure className={fold}>
          {section.heading && <figcaption>{section.heading}</figcaption>}
          <Code text={section.text} />
        </figure>
      );
  }
}

type FilesProps = Extract<Section, { kind: 'files' }> & { jobId: string | null; isFolded: boolean };

function Files({ text, files, more, jobId, isFolded }: FilesProps) {
  const listed = isFolded ? files.filter(({ flag }, index) => flag || index < FEW_FILES) : files;
  const others = more + files.length - listed.length;
  const line = (content: ReactNode, file?: string) =>
    jobId ? <Link href={to(`/jobs/${jobId}/diff`, { file })}>{content}</Link> : <div>{content}</div>;
  return (
    <div className="changed-files">
      <div className="spread">
        <span>{text}</span>
        {jobId && <Link href={`/jobs/${jobId}/diff`}>Read the diff</Link>}
      </div>
      <ul>
        {listed.map((file) => (
          <li key={file.path}>{line(<File {...file} />, file.path)}</li>
        ))}
        {others > 0 && <li className="faint">{line(`and ${others} more`)}</li>}
      </ul>
    </div>
  );
}

function File({ path, added, removed, flag }: ListedFile) {
  return (
    <>
      <code>{oneLine(path)}</code>
      {added === null ? (
        <span className="faint">binary</span>
      ) : (
        <span>
          <span className="good">+{added}</span> <span className="bad">−{removed}</span>
        </span>
      )}
      {flag && (
        <Fact icon={TriangleAlert} tone="warn">
          {capitalized(flag)}
        </Fact>
      )}
    </>
  );
}
