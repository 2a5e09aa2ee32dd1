import { PencilLine } from 'lucide-react';
import { dropDraft, useDraftsOutOfSight } from '../form/drafts.ts';
import { inWords } from '../form/in-words.ts';
import { Action } from '../parts/actions.tsx';
import { ButtonLink, Empty, View } from '../parts/basics.tsx';
import { Code } from '../parts/markdown.tsx';

/** A draft can be read here even if its card, its line or its job is gone. */
export function Drafts() {
  const drafts = useDraftsOutOfSight();
  return (
    <View title="Drafts">
      {drafts.length === 0 && (
        <Empty icon={PencilLine} title="No drafts.">
          What you type and do not send or save is listed here.
        </Empty>
      )}
      {drafts.map(({ formId, title, href, values, typed, wasSent }) => (
        <article key={formId} className="card draft" aria-label={title}>
          <h2>{title}</h2>
          {wasSent && <p className="faint">It was sent, but no answer came. Sending it again will not do it twice.</p>}
          {typed.map((name) => (
            <Code key={name} isDiff={false} text={inWords(values[name]) || '(empty)'} />
          ))}
          <div className="row">
            <ButtonLink label="Go to it" href={href} />
            <Action look="quiet danger" question="Discard what you have typed?" run={() => dropDraft(formId)}>
              Discard
            </Action>
          </div>
        </article>
      ))}
    </View>
  );
}
