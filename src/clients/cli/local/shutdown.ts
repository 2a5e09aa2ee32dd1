import { existsSync } from 'node:fs';
import which from 'which';
import { filesOf, runnerOf } from '../../../core/runs/folder.ts';
import { journalSize, readJournal } from '../../../core/runs/journal-reader.ts';
import { listRunPanes } from '../../../core/runs/panes.ts';
import { until } from '../../../lib/async/until.ts';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { stopCluster } from '../../../system/db/cluster.ts';
import { stopKeeper } from '../../../system/environments/keeper.ts';
import { lockHolder } from '../../../system/home/lock.ts';
import type { Home } from '../../../system/home/paths.ts';
import { endFamily } from '../../../system/process/family.ts';
import { isRunning, type ProcessId, signal } from '../../../system/process/identity.ts';
import { namesIn } from '../../../system/sandbox/git/state.ts';
import { TmuxServer } from '../../../system/tmux/server.ts';

const STOP_TIMEOUT_MS = 8000;

/** Stops the daemon, and with `everything` all else of this home. It needs no daemon that answers. */
export async function shutDown(home: Home, everything: boolean): Promise<void> {
  if (!existsSync(home.lock)) return;
  await stop(lockHolder(home));
  if (!everything) return;
  if (which.sync('tmux', { nothrow: true })) await stopAgents(home);
  await stopKeeper(home);
  await stopCluster(home);
}

// Each runner writes its end to its journal, where the next daemon finds it.
async function stopAgents(home: Home): Promise<void> {
  const tmux = new TmuxServer(home.tmuxLabel);
  const panes = await listRunPanes(tmux);
  await Promise.all(
    panes.map(async ({ runId }) => {
      const runner = runnerOf(home, runId);
      await stop(runner);
      await endFamily({ marker: runId, notOlderThan: runner });
    }),
  );
  await tmux.stop();
}

async function stop(target: ProcessId | undefined): Promise<void> {
  if (!target) return;
  for (const name of ['SIGTERM', 'SIGKILL'] as const) {
    signal(target, name);
    if (await until(() => !isRunning(target), STOP_TIMEOUT_MS)) return;
  }
}

const TAIL_BYTES = 100_000;

/** A run on another host has a journal here, and no claim. */
export function mayRunElsewhere(home: Home): boolean {
  return namesIn(home.runs).some((runId) => {
    const { journal } = filesOf(home, runId);
    const size = journalSize(journal);
    if (size === 0 || orUndefined(() => runnerOf(home, runId))) return false;
    return !readJournal(journal, Math.max(0, size - TAIL_BYTES))
      .lines.at(-1)
      ?.includes('"runner.ended"');
  });
}
