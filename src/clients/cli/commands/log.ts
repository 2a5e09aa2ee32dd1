import { once } from 'node:events';
import type { Command } from 'commander';
import { isFinished } from '../../../work/jobs/states.ts';
import type { StreamedEvent } from '../../shared/client.ts';
import { renderEvent } from '../../shared/print.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'log <job>', "print a job's transcript; with --json, an event per line", 'log k3fa -f')
    .option('-f, --follow', 'keep printing until the job has ended')
    .option('--full', 'cut no message, output or diff')
    .handle(log);
}

async function log(session: Session, id: string, { follow = false, full = false }): Promise<void> {
  const { client, paint } = session;
  const job = await session.call('jobs.get', { id });
  const render = (event: StreamedEvent) => (session.isJson ? JSON.stringify(event) : renderEvent(event, paint, full));
  const onAway = () => process.stderr.write('The daemon is away; waiting for it. To start it: muxcrew up\n');
  for await (const events of client.events({
    after: 0,
    jobId: job.id,
    follow: follow && !isFinished(job),
    onAway,
  })) {
    const text = events.flatMap((event) => render(event) ?? []).join('\n');
    if (text && !process.stdout.write(`${text}\n`)) await once(process.stdout, 'drain');
    if (follow && events.some((event) => event.seq > job.seq && event.type === 'job.state' && isFinished(event)))
      return;
  }
}
