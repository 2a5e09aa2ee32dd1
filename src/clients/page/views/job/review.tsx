import './review.css';
import { ChevronDown, ChevronUp, Pencil } from 'lucide-react';
import { useCallback, useState } from 'react';
import { Link } from 'wouter';
import type { PatchedFile } from '../../../../lib/patch/read.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { oneLine } from '../../../../lib/text/visible.ts';
import { describePlace, isOnFile, type LineComment, type Place } from '../../../shared/line-comments.ts';
import { useDrafts, useHasDraft } from '../../form/drafts.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Action } from '../../parts/actions.tsx';
import { Button } from '../../parts/basics.tsx';

const formIdOf = (id: string, { path, line, isOld, code }: Place) =>
  `line ${id} ${JSON.stringify([path, line, isOld, code])}`;

/** The places in a file at which a comment is being written. */
export function useOpenComments(id: string, file: PatchedFile) {
  const [chosen, setChosen] = useState<Place>();
  const [closed, setClosed] = useState<string[]>([]);
  const drafted = useDrafts(`line ${id} `)
    .map(({ values }) => values.place as Place)
    .filter((place) => isOnFile(place, file));
  const all = new Map([...drafted, ...(chosen ? [chosen] : [])].map((place) => [formIdOf(id, place), place]));
  return {
    open: [...all].flatMap(([formId, place]) => (closed.includes(formId) ? [] : place)),
    chosen,
    choose: useCallback((place: Place) => {
      setChosen(place);
      setClosed([]);
    }, []),
    close: (place: Place) => setClosed((now) => [...now, formIdOf(id, place)]),
  };
}

interface CommentFormProps {
  id: string;
  /** Where it was begun. */
  place: Place;
  /** That line has changed, or is not shown. */
  isAway?: boolean;
  /** The address of the editor at this line. */
  editor?: string;
  isChosen: boolean;
  close(): void;
}

export function CommentForm({ id, place, isAway, editor, isChosen, close }: CommentFormProps) {
  return (
    <Form
      id={formIdOf(id, place)}
      title={`A comment on ${oneLine(describePlace(place))}`}
      className="line-comment"
      label="Add the comment"
      done=""
      blank={{ place, text: '' }}
      submit={({ values: { text }, send }) => send('review.add', { id, ...place, text }).then(close)}
      back={close}
      tools={
        editor && (
          <Link className="button" href={editor} aria-label="Edit this line">
            <Pencil /> Edit
          </Link>
        )
      }
    >
      {isAway && (
        <p className="faint">
          {oneLine(describePlace(place))} has changed, or is not shown. It was <code>{oneLine(place.code)}</code>
        </p>
      )}
      <TextAreaField label="Your comment" name="text" rows={2} required autoFocus={isChosen} />
    </Form>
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
        <Action
          label={`Delete the comment on ${place}`}
          run={(send) => send('review.remove', { id, comment: comment.id })}
        >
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
  const hasNote = useHasDraft(`review ${id}`);
  const [isOpen, setIsOpen] = useState(hasNote);
  return (
    <section className="review-bar" aria-label="Your review">
      <Form
        id={`review ${id}`}
        title="The note of a review"
        label={`Send ${plural(comments.length, 'comment')}`}
        done=""
        blank={{ text: '' }}
        submit={({ values, send }) => send('review.send', { id, text: values.text || undefined })}
        tools={
          <Button className="quiet" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
            {isOpen ? <ChevronDown /> : <ChevronUp />} Your review{hasNote && ' and note'}
          </Button>
        }
      >
        {isOpen && (
          <div className="unsent">
            {comments.map((comment) => (
              <Comment key={comment.id} id={id} comment={comment} isAway />
            ))}
            <TextAreaField label="A word on the whole, if you like" name="text" rows={2} />
          </div>
        )}
      </Form>
    </section>
  );
}
