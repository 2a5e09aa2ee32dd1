import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import which from 'which';
import { type Manifest, portableEntries } from '../../backup/contents.ts';
import { loadBackup } from '../../backup/load.ts';
import { unpackBackup } from '../../backup/unpack.ts';
import { stopCluster } from '../../db/cluster.ts';
import { createHome } from '../../home/create.ts';
import { lockHome } from '../../home/lock.ts';
import type { Home } from '../../home/paths.ts';
import { readServiceEnvironment } from '../../home/service-environment.ts';
import { Refusal } from '../../refusal.ts';
import { listRunPanes } from '../../runs/panes.ts';
import { TmuxServer } from '../../tmux/server.ts';
import { shutDown } from './shutdown.ts';

/** Replaces a home's content with a backup's. What was there is moved to the folder `previous`, and only at the end. */
export async function restoreBackup(home: Home, file: string): Promise<Manifest & { previous: string | null }> {
  createHome(home);
  const panes = which.sync('tmux', { nothrow: true }) ? await listRunPanes(new TmuxServer(home.tmuxLabel)) : [];
  if (panes.some(({ isDead }) => !isDead))
    throw new Refusal('conflict', 'Agents are at work. Let them finish, or stop them: muxcrew down --all');
  await shutDown(home, false);
  if (!lockHome(home)) throw new Refusal('conflict', 'A daemon has just started. Close the dashboard, and try again.');
  await stopCluster(home);

  const url = process.env.MUXCREW_DATABASE_URL || readServiceEnvironment(home).MUXCREW_DATABASE_URL || undefined;
  const stage = join(home.root, 'restore.draft');
  const clear = () => rmSync(stage, { recursive: true, force: true });
  clear();
  try {
    const manifest = await unpackBackup(file, stage);
    await loadBackup(home, url, stage, manifest);
    return { ...manifest, previous: swap(home, stage) };
  } finally {
    clear();
  }
}

function swap(home: Home, stage: string): string | null {
  const cluster = existsSync(join(stage, 'postgres')) ? [basename(home.postgres)] : [];
  const outgoing = [...portableEntries(home.root), ...cluster].filter((name) => readdirSync(home.root).includes(name));
  const previous = join(home.root, `before-restore-${new Date().toISOString().replace(/\W/g, '')}`);
  if (outgoing.length > 0) mkdirSync(previous);
  move(outgoing, home.root, previous);
  move([...portableEntries(stage), ...cluster], stage, home.root);
  // A journal that is here already holds at least as much as its copy.
  const runs = join(stage, basename(home.runs));
  const missing = existsSync(runs) ? readdirSync(runs).filter((id) => !existsSync(join(home.runs, id))) : [];
  move(missing, runs, home.runs);
  return outgoing.length > 0 ? previous : null;
}

function move(names: string[], from: string, to: string): void {
  for (const name of names) renameSync(join(from, name), join(to, name));
}
