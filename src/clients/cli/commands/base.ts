import type { Command } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import { describeUpstream } from '../../../lib/text/upstream.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

export function define(program: Command): void {
  const base = addCommand(program, 'base', 'keep the branch that jobs land on level with its upstream', 'base show');
  const sub = subcommandsOf(base);
  sub('show [branch]', 'fetch, and say how far ahead and behind it is', 'show').handle(show);
  sub('update [branch]', "bring the upstream's commits in, as git pull does", 'update').handle(
    (session, branch?: string) => act(session, 'bases.update', branch),
  );
  sub('push [branch]', 'push it to its upstream', 'push', 'push main').handle((session, branch?: string) =>
    act(session, 'bases.push', branch),
  );
}

async function show(session: Session, branch?: string): Promise<void> {
  const found = await session.call('bases.fetch', { folder: process.cwd(), branch, env: session.env });
  await session.print(found, () =>
    found
      ? [`${oneLine(describeUpstream(found))}.`, ...(found.fault ? [printable(found.fault)] : [])].join('\n')
      : `${oneLine(branch ?? 'This branch')} has no upstream that can be fetched.`,
  );
}

async function act(session: Session, name: 'bases.update' | 'bases.push', branch?: string): Promise<void> {
  const done = await session.call(name, { folder: process.cwd(), branch, env: session.env });
  await session.print(done, () => oneLine(done.outcome));
}
