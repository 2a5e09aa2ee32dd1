import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { extraFacts } from '../../shared/job-extras.ts';
import { addCommand, type Session } from '../session.ts';
import { watchJob } from '../watch.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'preview <job>',
    "serve a job's files on its port, and print the link",
    'preview k3fa',
    'preview k3fa --stop',
  )
    .option('--stop', 'end its preview')
    .handle(preview);
}

async function preview(session: Session, id: string, { stop }: { stop?: boolean }): Promise<void> {
  if (stop) return session.print(await session.call('previews.stop', { id }), () => 'Its preview is stopped.');
  const started = await session.call('previews.start', { id, env: session.env });
  session.tell(session.paint.dim(`On port ${started.port}. To watch it: muxcrew attach ${started.preview?.id}`));
  const job = await watchJob(session, started, ({ preview }) => !preview?.isLive || preview.url !== null);
  if (!job.preview?.isLive) throw new Refusal('conflict', `The preview did not start: ${job.preview?.reason}`);
  await session.print(job, () => new Map(extraFacts(job)).get('preview') ?? '');
}
