import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { runnerOf } from '../../../core/runs/folder.ts';
import { listRunPanes } from '../../../core/runs/panes.ts';
import { type Manifest, portableEntries } from '../../../daemon/backup/contents.ts';
import { loadBackup, requireLoadable } from '../../../daemon/backup/load.ts';
import { unpackBackup } from '../../../daemon/backup/unpack.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { stopCluster } from '../../../system/db/cluster.ts';
import { createHome } from '../../../system/home/create.ts';
import { flush } from '../../../system/home/durable.ts';
import { lockHolder, lockHome } from '../../../system/home/lock.ts';
import { type Home, locateHome } from '../../../system/home/paths.ts';
import { databaseUrlOf } from '../../../system/home/service-environment.ts';
import { isRunning } from '../../../system/process/identity.ts';
import { TmuxServer } from '../../../system/tmux/server.ts';
import { shutDown } from './shutdown.ts';

interface Restored extends Manifest {
  /** Where the home's former content went. */
  previous: string | null;
  /** Those of jobs that were made after the backup. They are left as they are. */
  unknownWorktrees: string[];
}

/** Replaces a home's content with a backup's. Nothing is stopped until the backup is known to fit. */
export async function restoreBackup(home: Home, file: string): Promise<Restored> {
  createHome(home);
  await requireNoAgents(home);
  const url = databaseUrlOf(home);
  const stage = join(home.root, `restore-${process.pid}.draft`);
  try {
    const manifest = await unpackBackup(file, stage);
    await requireLoadable(home, url, stage, manifest);
    if (manifest.home !== home.root) requireStopped(manifest.home, stage);

    await shutDown(home, false);
    if (!lockHome(home))
      throw new Refusal('conflict', 'A daemon has just started. Close the dashboard, and try again.');
    await requireNoAgents(home);
    await stopCluster(home);
    for (const name of readdirSync(home.root))
      if (/^restore-\d+\.draft$/.test(name) && name !== basename(stage)) remove(join(home.root, name));
    const unknownWorktrees = await loadBackup(home, url, stage, manifest);
    // The files are on disk before they take the place of any.
    await execa('/bin/sync');
    const previous = swap(home, stage);
    await flush(home.root, home.runs);
    return { ...manifest, previous, unknownWorktrees };
  } finally {
    remove(stage);
  }
}

const remove = (folder: string) => rmSync(folder, { recursive: true, force: true });

async function requireNoAgents(home: Home): Promise<void> {
  const panes = which.sync('tmux', { nothrow: true }) ? await listRunPanes(new TmuxServer(home.tmuxLabel)) : [];
  if (panes.some(({ isDead }) => !isDead))
    throw new Refusal('conflict', 'Agents are at work. Let them finish, or stop them: muxcrew down --all');
}

/** Two homes with the same runs would stop each other's agents, and merge the same branches. */
function requireStopped(root: string, stage: string): void {
  const [origin, copy] = [locateHome({ MUXCREW_HOME: root }), locateHome({ MUXCREW_HOME: stage })];
  const runners = runsIn(copy).flatMap((id) => runnerOf(copy, id) ?? []);
  if (runners.some(isRunning) || (existsSync(origin.lock) && lockHolder(origin)))
    throw new Refusal(
      'conflict',
      `The home that made this backup is still at work on this machine, on the same jobs. With MUXCREW_HOME set to ${root}, run: muxcrew down --all`,
    );
}

const runsIn = ({ runs }: Home) => (existsSync(runs) ? readdirSync(runs) : []);

function swap(home: Home, stage: string): string | null {
  const copy = locateHome({ MUXCREW_HOME: stage });
  const cluster = existsSync(copy.postgres) ? [basename(home.postgres)] : [];
  // A link into the person's dotfiles stays while it leads to what the backup holds.
  const linked = portableEntries(stage).filter((name) => isLinkToSame(join(home.root, name), join(stage, name)));
  for (const name of linked) remove(join(stage, name));
  const outgoing = [...portableEntries(home.root), ...cluster].filter(
    (name) => readdirSync(home.root).includes(name) && !linked.includes(name),
  );
  const previous = join(home.root, `before-restore-${new Date().toISOString().replace(/\W/g, '')}`);
  if (outgoing.length > 0) mkdirSync(previous);
  move(outgoing, home.root, previous);
  move([...portableEntries(stage), ...cluster], stage, home.root);
  // A journal that is here already holds at least as much as its copy.
  const missing = runsIn(copy).filter((id) => !existsSync(join(home.runs, id)));
  move(missing, copy.runs, home.runs);
  return outgoing.length > 0 ? previous : null;
}

function isLinkToSame(link: string, copy: string): boolean {
  const areFiles = [link, copy].every((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  return areFiles && lstatSync(link).isSymbolicLink() && readFileSync(link).equals(readFileSync(copy));
}

function move(names: string[], from: string, to: string): void {
  for (const name of names) renameSync(join(from, name), join(to, name));
}
