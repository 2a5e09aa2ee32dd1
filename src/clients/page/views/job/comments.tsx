import { MessageSquare } from 'lucide-react';
import { Link } from 'wouter';
import { mentionsIn } from '../../../../lib/markdown/mentions.ts';
import { pageFor } from '../../../../lib/markdown/wiki.ts';
import type { Job, Output } from '../../data/api.ts';
import { ofType, useLive } from '../../data/live.ts';
import { reasonOf } from '../../data/words.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Ago, Empty, Row } from '../../parts/basics.tsx';
import { Markdown } from '../../parts/markdown.tsx';

/** How a notice points to the thread of an agent that gave no answer. */
const SEE_LOG = /\nSee: muxcrew log (\w+)$/;

export function Comments({ job: { id, project, comments, replying } }: { job: Job }) {
  const hasMentions = comments.some(({ text }) => text.includes('@'));
  const pages = useLive('wiki.list', hasMentions ? { folder: project } : undefined, ofType(/^wiki/)).value ?? [];
  return (
    <>
      {comments.length === 0 && (
        <Empty icon={MessageSquare} title="No comments yet.">
          Leave a note for later, or ask an agent by its name.
        </Empty>
      )}
      {comments.map((comment) => (
        <Comment key={comment.id} comment={comment} pages={pages} />
      ))}
      {replying.map((thread) => (
        <Replying key={thread.id} {...thread} />
      ))}
      <Form
        id={`job comment ${id}`}
        title="A comment on a job"
        label="Comment"
        done=""
        blank={{ text: '' }}
        submit={({ values, send }) => send('jobs.comment', { id, ...values })}
      >
        <TextAreaField label="A comment; @name has that agent reply" name="text" required />
      </Form>
    </>
  );
}

function Comment({ comment, pages }: { comment: Job['comments'][number]; pages: Output<'wiki.list'> }) {
  const { author, by, text, createdAt } = comment;
  const thread = by === 'muxcrew' && SEE_LOG.exec(text)?.[1];
  const named = [...new Set(mentionsIn(text).flatMap((mention) => pageFor(pages, mention) ?? []))];
  return (
    <article className="card">
      <span className="faint">
        <strong>{by === 'agent' ? `@${author}` : author}</strong> · <Ago moment={createdAt} />
      </span>
      <Markdown text={thread ? text.replace(SEE_LOG, '') : text} />
      {thread && <Link href={`/jobs/${thread}`}>See what it did</Link>}
      {named.map(({ id, title }) => (
        <span key={id} className="faint">
          In the wiki: <Link href={`/wiki/${id}`}>{title}</Link>
        </span>
      ))}
    </article>
  );
}

function Replying({ id, agent }: Job['replying'][number]) {
  const thread = useLive('jobs.get', { id }, ({ jobId, type }) => jobId === id && type === 'job.state').value;
  // One that is cancelled posts nothing, so the job is not read again.
  if (thread?.state === 'cancelled') return null;
  return (
    <div role="status">
      <Row href={`/jobs/${id}`} title={`@${agent} is working on a reply`} badge={thread?.state}>
        {thread?.reason && reasonOf(thread)}
      </Row>
    </div>
  );
}
