import type { Command } from 'commander';
import { mentionsIn } from '../../../lib/markdown/mentions.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { followJob } from '../follow.ts';
import { addCommand, type Session } from '../session.ts';
import { textOrFile } from '../text-input.ts';
import { renderComments } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'comment <job> [text]',
    'comment on a job; @name has that agent read its code and reply',
    'comment k3fa "@reviewer is this safe?" --wait',
  )
    .option('-f, --file <path>', 'read the comment from a file; - is standard input')
    .option('--wait', 'wait for the replies, and print them')
    .handle(comment);
}

async function comment(
  session: Session,
  id: string,
  given: string | undefined,
  { file, wait }: { file?: string; wait?: boolean },
  command: Command,
): Promise<void> {
  const text = await textOrFile(command, 'comment', given, file);
  const { answering, ...posted } = await session.call('jobs.comment', { id, text, env: session.env });
  if (answering.length > 0)
    session.tell(
      session.paint.dim(
        `Asked ${answering.map(({ agent }) => agent).join(', ')}.${wait ? '' : ` Replies show in: muxcrew show ${posted.id}`}`,
      ),
    );
  else if (wait && mentionsIn(text).length > 0) {
    const last = posted.comments.at(-1);
    session.warn(`No agent will reply. ${last?.by === 'muxcrew' ? oneLine(last.text) : 'See: muxcrew agent ls'}`);
    process.exitCode = 1;
  }
  for (const { id } of wait ? answering : [])
    await followJob(session, await session.call('jobs.get', { id }), { isShown: () => false });
  const job = wait ? await session.call('jobs.get', { id: posted.id }) : posted;
  const own = posted.comments.findLastIndex(({ by }) => by === 'person');
  await session.print({ ...job, answering }, () => renderComments(job.comments.slice(own), session.paint));
}
