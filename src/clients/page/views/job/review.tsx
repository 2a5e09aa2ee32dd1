import { plural } from '../../../../lib/text/quantities.ts';
import { call, type Input } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { Action, Form } from '../../parts/actions.tsx';
import { Button, Section } from '../../parts/basics.tsx';
import { Checkbox, Text, TextArea } from '../../parts/fields.tsx';

export type Place = Pick<Input<'review.add'>, 'path' | 'line' | 'isOld'>;

/** The line that was tapped. diff2html gives each its numbers, and on a desktop one table for each side. */
export function lineAt(target: EventTarget): Omit<Place, 'path'> | undefined {
  const cell = (target as Element).closest('.d2h-code-linenumber, .d2h-code-side-linenumber');
  if (!cell) return undefined;
  const numberIn = (element: Element | null) => Number(element?.textContent);
  const side = cell.closest('.d2h-file-side-diff');
  const fresh = side ? (side.previousElementSibling ? numberIn(cell) : 0) : numberIn(cell.querySelector('.line-num2'));
  const line = fresh || numberIn(side ? cell : cell.querySelector('.line-num1'));
  return line ? { line, isOld: !fresh } : undefined;
}

interface CommentFormProps {
  id: string;
  place: Place;
  oldPath: string;
  close(): void;
}

/** It stays in sight at the foot of its file. The line can be typed too, for a keyboard. */
export function CommentForm({ id, place, oldPath, close }: CommentFormProps) {
  return (
    <div className="card commenting">
      <Form
        label="Add the comment"
        submit={({ line, isOld, text = '' }) =>
          call('review.add', {
            id,
            path: isOld ? oldPath : place.path,
            line: Number(line),
            isOld: Boolean(isOld),
            text,
          }).then(close)
        }
      >
        <div className="options" key={`${place.line} ${place.isOld}`}>
          <Text label="Line" name="line" type="number" min={1} required defaultValue={place.line} />
          <Checkbox label="Before the change" name="isOld" defaultChecked={place.isOld} />
        </div>
        <TextArea label="Your comment" name="text" rows={2} required autoFocus />
        <Button onClick={close}>Never mind</Button>
      </Form>
    </div>
  );
}

export function Review({ id }: { id: string }) {
  const comments =
    useLive('review.list', { id }, ({ jobId, type }) => jobId === id && type === 'review.changed').value ?? [];
  if (comments.length === 0) return <p className="faint">Tap a line's number to comment on it.</p>;
  return (
    <Section title="Your review">
      {comments.map(({ id: comment, path, line, code, text }) => (
        <article key={comment} className="card">
          <div className="spread">
            <code>
              {path}:{line}
            </code>
            <Action label={`Drop the comment on ${path}:${line}`} run={() => call('review.remove', { id, comment })}>
              Drop
            </Action>
          </div>
          <pre>{code}</pre>
          <p className="plain">{text}</p>
        </article>
      ))}
      <Form
        label={`Send ${plural(comments.length, 'comment')}`}
        submit={({ text }) => call('review.send', { id, text })}
      >
        <TextArea label="A word on the whole, if you like" name="text" rows={2} />
      </Form>
    </Section>
  );
}
