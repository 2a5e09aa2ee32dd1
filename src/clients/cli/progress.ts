import { setTimeout as sleep } from 'node:timers/promises';
import { describeProgress } from '../../lib/markdown/citations.ts';
import type { Session } from './session.ts';

const POLL_MS = 200;
const BAR = 24;

/** Shows on stderr how the indexer gets on, for as long as `work` takes: a bar on a terminal, and else a line for each phase. */
export async function withProgress<Result>(session: Session, work: Promise<Result>): Promise<Result> {
  const { stderr } = process;
  const folder = process.cwd();
  const over = new AbortController();
  let phase: string | undefined;
  async function follow(): Promise<void> {
    for (;;) {
      await sleep(POLL_MS, undefined, { signal: over.signal });
      const { progress } = await session.client.call('index.status', { folder }).catch(() => ({ progress: null }));
      if (!progress || over.signal.aborted) continue;
      const full = Math.round((BAR * progress.done) / progress.total);
      if (stderr.isTTY)
        stderr.write(`\r\x1b[K${'█'.repeat(full)}${'░'.repeat(BAR - full)} ${describeProgress(progress)}`);
      else if (progress.phase !== phase) stderr.write(`${describeProgress(progress)}\n`);
      phase = progress.phase;
    }
  }
  follow().catch(() => {});
  try {
    return await work;
  } finally {
    over.abort();
    if (phase && stderr.isTTY) stderr.write('\r\x1b[K');
  }
}
