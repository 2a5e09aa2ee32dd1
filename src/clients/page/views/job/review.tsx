import './review.css';
import { ChevronDown, ChevronUp, Pencil } from 'lucide-react';
import { useCallback, useState } from 'react';
import { Link } from 'wouter';
import type { PatchedFile } from '../../../../lib/patch/read.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { oneLine } from '../../../../lib/text/visible.ts';
import type { Output } from '../../../shared/client.ts';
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

interface CommentProps {
  id: string;
  comment: LineComment;
  /** Away from its line, it says which that is. */
  isAway?: boolean;
  /** It is inside the review's form, which cannot hold another. */
  isListed?: boolean;
}

export function Comment({ id, comment, isAway, isListed }: CommentProps) {
  const place = oneLine(describePlace(comment));
  const formId = `comment ${id} ${comment.id}`;
  const [isEdited, setIsEdited] = useState(useHasDraft(formId) && !isListed);
  if (isEdited)
    return (
      <Form
        id={formId}
        title={`An edit of the comment on ${place}`}
        className="line-comment"
        label="Save the comment"
        saved={{ text: comment.text }}
        submit={({ values: { text }, send }) =>
          send('review.edit', { id, comment: comment.id, text }).then(() => setIsEdited(false))
        }
        back={() => setIsEdited(false)}
      >
        <TextAreaField label="The comment" name="text" rows={3} required autoFocus />
      </Form>
    );
  return (
    <div className="line-comment">
      <div className="words">
        <div>
          <p className="faint">{isAway ? place : 'Not sent yet'}</p>
          {isAway && comment.code && <code>{oneLine(comment.code)}</code>}
          <p className="plain">{comment.text}</p>
        </div>
        {!isListed && (
          <Button aria-label={`Edit the comment on ${place}`} onClick={() => setIsEdited(true)}>
            Edit
          </Button>
        )}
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
export function ReviewBar({ job, comments }: { job: Output<'jobs.get'>; comments: LineComment[] }) {
  const { id, pullRequest: pull, status } = job;
  const [isPosting, setIsPosting] = useState(Boolean(pull?.continued) && status?.kind === 'asks-reply');
  const some = plural(comments.length, 'comment');
  const hasNote = useHasDraft(`review ${id}`);
  const [isOpen, setIsOpen] = useState(hasNote);
  return (
    <section className="review-bar" aria-label="Your review">
      <Form
        id={`review ${id}`}
        title="The note of a review"
        label={isPosting ? `Post ${some} on pull request #${pull?.number}` : `Send ${some}`}
        done=""
        blank={{ text: '' }}
        submit={({ values, send }) => {
          const text = values.text || undefined;
          return isPosting
            ? send('review.post', { id, text, shown: comments.map((one) => one.id) })
            : send('review.send', { id, text });
        }}
        tools={
          <>
            {pull?.continued && (
              <Button className="quiet" onClick={() => setIsPosting(!isPosting)}>
                {isPosting ? 'For its agent instead' : 'For GitHub instead'}
              </Button>
            )}
            <Button className="quiet" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
              {isOpen ? <ChevronDown /> : <ChevronUp />} Your review{hasNote && ' and note'}
            </Button>
          </>
        }
      >
        {isOpen && (
          <div className="unsent">
            {comments.map((comment) => (
              <Comment key={comment.id} id={id} comment={comment} isAway isListed />
            ))}
            <TextAreaField label="A word on the whole, if you like" name="text" rows={2} />
          </div>
        )}
      </Form>
    </section>
  );
}
