import type { Command } from 'commander';
import { indent } from '../../../lib/text/clip.ts';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Output } from '../../shared/client.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  const review = addCommand(
    program,
    'review',
    "comment on the lines of a job's diff, and send that as one review",
    'review add k3fa src/cart.js:12 "This ignores the quantity."',
    'review send k3fa',
  );
  const sub = subcommandsOf(review);
  sub(
    'add <job> <file:line> <text>',
    'comment on a line; the path is from the top of the repository',
    'add k3fa src/cart.js:12 "Name this."',
  )
    .option('--old', 'the line is one that the job removes')
    .handle(add);
  sub('ls <job>', 'list the comments that have not been sent', 'ls k3fa').handle(async (session, id: string) =>
    show(session, id, await session.call('review.list', { id })),
  );
  sub('edit <job> <comment> <text>', 'change the text of one', 'edit k3fa t4wd "Name this."').handle(
    async (session, id: string, comment: string, text: string) =>
      show(session, id, await session.call('review.edit', { id, comment, text })),
  );
  sub('post <job> [text]', 'post them all as one review, on the pull request that it continues', 'post k3fa').handle(
    async (session, id: string, text: string | undefined) =>
      printOutcome(session, await session.call('review.post', { id, text, env: session.env })),
  );
  sub('rm <job> <comment>', 'drop one', 'rm k3fa t4wd').handle(async (session, id: string, comment: string) =>
    show(session, id, await session.call('review.remove', { id, comment })),
  );
  sub('send <job> [text]', 'give them all to its agent, with a word on the whole if you like', 'send k3fa').handle(
    send,
  );
}

async function add(
  session: Session,
  id: string,
  place: string,
  text: string,
  { old }: { old?: boolean },
  command: Command,
): Promise<void> {
  const [, path, line] = /^(?:\.\/)?(.+):(\d+)$/s.exec(place) ?? [];
  if (!path) return command.error('error: give the place as FILE:LINE, like src/cart.js:12');
  await show(session, id, await session.call('review.add', { id, path, line: Number(line), isOld: old, text }));
}

async function show(session: Session, job: string, comments: Output<'review.list'>): Promise<void> {
  const { paint } = session;
  const canPost = !session.isJson && (await session.call('jobs.get', { id: job })).pullRequest?.continued;
  const next = [...(canPost ? ['post'] : []), 'send'].map((verb) => `muxcrew review ${verb} ${job}`);
  const blocks = comments.map(
    ({ id, path, line, isOld, code, text }) =>
      `${paint.dim(id)}  ${paint.bold(`${oneLine(path)}:${line}${isOld ? ' (old)' : ''}`)}  ${paint.dim(oneLine(code))}\n${indent(printable(text), '  ')}`,
  );
  return session.print(comments, () =>
    blocks.length > 0 ? [...blocks, paint.dim(`next: ${next.join(' · ')}`)].join('\n') : 'No comments wait to be sent.',
  );
}

async function send(session: Session, id: string, text: string | undefined): Promise<void> {
  await printOutcome(session, await session.call('review.send', { id, text, env: session.env }));
}
