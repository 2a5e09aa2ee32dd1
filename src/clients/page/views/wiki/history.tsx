import { useState } from 'react';
import { diffOf } from '../../../../lib/text/line-diff.ts';
import type { Output, Page } from '../../data/api.ts';
import { never, useLive } from '../../data/live.ts';
import { Action } from '../../parts/actions.tsx';
import { Ago, Badge, Button, Loaded } from '../../parts/basics.tsx';
import { Code } from '../../parts/markdown.tsx';
import { isWikiChange } from './home.tsx';

const AT_ONCE = 50;

export function History({ page }: { page: Page }) {
  const [count, setCount] = useState(AT_ONCE);
  return (
    <Loaded from={useLive('wiki.history', { page: page.id }, isWikiChange)}>
      {(all) => (
        <>
          {all.slice(0, count).map((one) => (
            <Revision key={one.number} page={page} revision={one} />
          ))}
          {all.length > count && <Button onClick={() => setCount(count + AT_ONCE)}>Earlier ones</Button>}
        </>
      )}
    </Loaded>
  );
}

interface RevisionProps {
  page: Page;
  revision: Output<'wiki.history'>[number];
}

function Revision({ page, revision: { number, base, title, state, author, by, note, createdAt } }: RevisionProps) {
  const [isOpen, setIsOpen] = useState(false);
  const own = useLive('wiki.get', isOpen ? { page: page.id, revision: number } : undefined, never);
  const before = useLive('wiki.get', isOpen && base ? { page: page.id, revision: base } : undefined, never).value?.text;
  const restore = (label: string, question: string, withTitle: boolean) => (
    <Action
      question={question}
      run={(send) => send('wiki.restore', { page: page.id, revision: number, base: page.revision, withTitle })}
    >
      {label}
    </Action>
  );
  return (
    <details className="card" onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <strong>{number}</strong> <Badge>{number === page.revision ? 'live' : state}</Badge>{' '}
        <span className="faint">
          {by === 'agent' ? `@${author}` : author}, <Ago moment={createdAt} />
          {note && ` · ${note}`}
          {title !== page.title && ` · titled "${title}"`}
        </span>
      </summary>
      {isOpen && (
        <Loaded from={own}>
          {({ text }) => (
            <Code isDiff text={diffOf(before ? `${before}\n` : '', `${text}\n`) || 'The text is the same.'} />
          )}
        </Loaded>
      )}
      {number !== page.revision && state !== 'proposed' && (
        <div className="row">
          {restore(
            'Publish this one',
            `Publish the text of revision ${number}? The title stays "${page.title}".`,
            false,
          )}
          {title !== page.title &&
            restore(
              'Publish it with its title',
              `Publish revision ${number}, and rename the page to "${title}"?`,
              true,
            )}
        </div>
      )}
    </details>
  );
}
