import type { Command } from 'commander';
import { landJob } from '../land.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { renderJob } from '../views/job.ts';

interface Options {
  draft?: boolean;
  title?: string;
  body?: string;
  edit?: boolean;
}

export function define(program: Command): void {
  const pr = addCommand(program, 'pr', 'land a job through a pull request on GitHub', 'pr open k3fa');
  const sub = subcommandsOf(pr);
  sub(
    'open <job>',
    'push a job in review, and open or update its pull request',
    'open k3fa',
    'open k3fa --draft --edit',
  )
    .option('--draft', 'open it as a draft')
    .option('--title <text>', "its title, in place of the commit message's subject")
    .option('--body <text>', "its description, in place of the agent's")
    .option('-e, --edit', 'change its title and description in $EDITOR first')
    .handle(open);
  sub('show <job>', 'read its checks and comments now, and close the job if it has merged', 'show k3fa').handle(show);
}

function open(session: Session, id: string, { draft, title, body, edit }: Options): Promise<void> {
  function reword(text: string): string {
    const [firstLine = '', ...rest] = text.split('\n');
    return `${title?.replace(/\s+/g, ' ').trim() || firstLine}\n\n${body ?? rest.join('\n').trim()}`;
  }
  const isReworded = (title ?? body) !== undefined;
  return landJob(session, id, { asPullRequest: true, isDraft: draft, edit, reword: isReworded ? reword : undefined });
}

async function show(session: Session, id: string): Promise<void> {
  const job = await session.call('github.sync', { id, env: session.env });
  await session.print(job, () => renderJob(job, session.paint));
}
