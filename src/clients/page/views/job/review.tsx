import './review.css';
import { ChevronDown, ChevronUp, Pencil } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { plural } from '../../../../lib/text/quantities.ts';
import { oneLine } from '../../../../lib/text/visible.ts';
import { describePlace, type LineComment, type Place } from '../../../shared/line-comments.ts';
import { call } from '../../data/api.ts';
import { useDraft } from '../../data/draft.ts';
import { Action, useAction } from '../../parts/actions.tsx';
import { Button, bringIntoSight, Fault } from '../../parts/basics.tsx';
import { TextArea } from '../../parts/fields.tsx';

interface CommentFormProps {
  id: string;
  place: Place;
  /** The address of the editor at this line. */
  editor: string | undefined;
  close(): void;
}

/** What is typed is kept until it is added, even if its line moves or the page is left. */
export function CommentForm({ id, place, editor, close }: CommentFormProps) {
  const draft = useDraft(`comment ${id} ${describePlace(place)}`);
  const action = useAction();
  async function add(): Promise<void> {
    await call('review.add', { id, ...place, text: draft.text });
    draft.drop();
    close();
  }
  return (
    <form
      ref={bringIntoSight}
      className="line-comment"
      onKeyDown={({ key, metaKey, ctrlKey, currentTarget }) => {
        if (key === 'Escape') close();
        if (key === 'Enter' && (metaKey || ctrlKey)) currentTarget.requestSubmit();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        void action.run(add);
      }}
    >
      <TextArea label="Your comment" rows={2} required autoFocus value={draft.text} onValue={draft.write} />
      <div className="row">
        <button type="submit" className="primary" aria-label="Add the comment" aria-disabled={action.isBusy}>
          Add
        </button>
        <Button onClick={close}>Close</Button>
        {editor && (
          <Link className="button" href={editor} aria-label="Edit this line">
            <Pencil /> Edit
          </Link>
        )}
      </div>
      <Fault>{action.fault}</Fault>
    </form>
  );
}

/** Away from its line, it says which that is. */
export function Comment({ id, comment, isAway }: { id: string; comment: LineComment; isAway?: boolean }) {
  const place = oneLine(describePlace(comment));
  return (
    <div className="line-comment">
      <div className="words">
        <div>
          <p className="faint">{isAway ? place : 'Not sent yet'}</p>
          {isAway && comment.code && <code>{oneLine(comment.code)}</code>}
          <p className="plain">{comment.text}</p>
        </div>
        <Action label={`Delete the comment on ${place}`} run={() => call('review.remove', { id, comment: comment.id })}>
          Delete
        </Action>
      </div>
    </div>
  );
}

export function CommentsElsewhere({ id, comments }: { id: string; comments: LineComment[] }) {
  return (
    comments.length > 0 && (
      <div className="elsewhere">
        <p className="faint">On lines that are not shown here</p>
        {comments.map((comment) => (
          <Comment key={comment.id} id={id} comment={comment} isAway />
        ))}
      </div>
    )
  );
}

/** It stays at the foot of the screen for as long as the diff is in sight. */
export function ReviewBar({ id, comments }: { id: string; comments: LineComment[] }) {
  const [isOpen, setIsOpen] = useState(false);
  const summary = useDraft(`review ${id}`);
  const send = () => call('review.send', { id, text: summary.text || undefined }).then(summary.drop);
  return (
    <section className="review-bar" aria-label="Your review">
      {isOpen && (
        <div className="unsent">
          {comments.map((comment) => (
            <Comment key={comment.id} id={id} comment={comment} isAway />
          ))}
          <TextArea label="A word on the whole, if you like" rows={2} value={summary.text} onValue={summary.write} />
        </div>
      )}
      <div className="row">
        <Button aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
          {isOpen ? <ChevronDown /> : <ChevronUp />} Your review{summary.text && ' and note'}
        </Button>
        <Action look="primary" run={send}>
          Send {plural(comments.length, 'comment')}
        </Action>
      </div>
    </section>
  );
}
