import { diff3Merge } from 'node-diff3';
import { diffOf } from '../../../lib/text/line-diff.ts';
import { Button, Fault } from '../parts/basics.tsx';
import { Code } from '../parts/markdown.tsx';
import type { FieldInfo } from './field.ts';
import { inWords } from './in-words.ts';

interface Props {
  field: FieldInfo;
  sides: { base: unknown; mine: unknown; theirs: unknown };
  settle(value: unknown): void;
}

/** Both versions of a field that was changed here and elsewhere. */
export function Conflict({ field: { label, show = inWords }, sides: { base, mine, theirs }, settle }: Props) {
  const [before, yours, stored] = [base, mine, theirs].map((value) => show(value as never)) as [string, string, string];
  const hasLines = typeof mine === 'string' && [yours, stored].some((text) => text.includes('\n'));
  const draw = (text: string) =>
    hasLines ? (
      <Code isDiff text={diffOf(`${before}\n`, `${text}\n`)} />
    ) : (
      <Code isDiff={false} text={text || '(empty)'} />
    );
  return (
    <section className="conflict" aria-label={`Two versions of ${label}`}>
      <Fault>"{label}" was changed elsewhere since you began. Yours is kept here, and is not saved.</Fault>
      <div className="versions">
        <section aria-label="Yours">
          <h3>{hasLines ? 'What you changed' : 'Yours'}</h3>
          {draw(yours)}
          <Button onClick={() => settle(mine)}>Keep mine</Button>
        </section>
        <section aria-label="Theirs">
          <h3>{hasLines ? 'What was changed elsewhere' : 'Saved now'}</h3>
          {draw(stored)}
          <Button onClick={() => settle(theirs)}>Take theirs</Button>
        </section>
      </div>
      {hasLines && (
        <Button onClick={() => settle(join(String(base ?? ''), mine, String(theirs ?? '')))}>Join the two</Button>
      )}
    </section>
  );
}

/** Lines that both have changed are marked as git marks them. */
function join(base: string, mine: string, theirs: string): string {
  return diff3Merge(mine.split('\n'), base.split('\n'), theirs.split('\n'))
    .flatMap(({ ok = [], conflict }) =>
      conflict ? ['<<<<<<< yours', ...conflict.a, '=======', ...conflict.b, '>>>>>>> theirs'] : ok,
    )
    .join('\n');
}
