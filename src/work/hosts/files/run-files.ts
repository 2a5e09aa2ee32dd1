// What a run reads besides its worktree: its own folder's files, skills that git does not hold, and plugins' guards.
import { mkdirSync, readdirSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import type { Places } from '../../../core/hosts/places.ts';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import { folderOf } from '../../../core/runs/folder.ts';
import { type Assignment, runFiles } from '../../../core/runs/protocol.ts';
import type { Run } from '../../../core/runs/tables.ts';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { includedFiles } from '../../../system/git/included.ts';
import { isInside } from '../../../system/home/inside.ts';
import type { Site } from '../../jobs/site.ts';
import { mayHaveCopies } from '../../jobs/site.ts';

const LARGEST_BYTES = 500 * 1024 ** 2;
const DEEPEST = 20;

/** Gives the places of the folders that lie outside the home here. */
export async function sendRunFiles(
  machine: RemoteMachine,
  site: Site,
  run: Run,
  { task }: Assignment,
): Promise<Places> {
  const { home, repo } = site;
  const folder = folderOf(home, run.id);
  const agent = task.kind === 'agent' ? task : undefined;
  const skills = (agent?.launch.setup?.skills ?? []).map(({ path }) => dirname(path));
  const named = [...(agent?.policy.readable ?? []), ...skills.filter(isAbsolute)];
  const outside = [...new Set(named)].filter((path) => ![folder, home.attachments].some((own) => isInside(path, own)));
  const links = outside.map((path, index): [string, string] => [path, join(folder, 'readable', String(index))]);
  rmSync(join(folder, 'readable'), { recursive: true, force: true });
  for (const [path, link] of links) {
    mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
    symlinkSync(path, link);
  }
  const guards = (agent?.plugins?.guards ?? []).map(({ entry }) =>
    join(home.pluginCopies, relative(home.pluginCopies, entry).split('/')[0] ?? ''),
  );

  // A link in a skill must not carry off anything else.
  const allowed = [folder, ...outside, ...guards, ...skills.map((path) => join(repo.path, path))].flatMap(
    (path) => orUndefined(() => realpathSync(path)) ?? [],
  );
  const isWithheld = skills.length + outside.length > 0 && !mayHaveCopies(site, machine.worker.host);
  const withheld = new Set([
    ...Object.values(runFiles(folder)),
    ...(isWithheld ? await includedFiles(repo) : []).map((path) => join(repo.path, path)),
  ]);
  let bytes = 0;
  function filesUnder(path: string, depth: number): string[] {
    const real = orUndefined(() => realpathSync(path));
    if (!real || withheld.has(real) || depth > DEEPEST || !allowed.some((top) => isInside(real, top))) return [];
    const found = statSync(real);
    if (found.isDirectory())
      return readdirSync(real).flatMap((name) => (name === '.git' ? [] : filesUnder(join(path, name), depth + 1)));
    bytes += found.size;
    if (bytes > LARGEST_BYTES)
      throw new Refusal(
        'invalid',
        `Its skills are over the limit of 500 MB for a host, at ${real}. Move that elsewhere.`,
      );
    return found.isFile() ? [path] : [];
  }
  await machine.sendFiles([folder, ...guards].flatMap((top) => filesUnder(top, 0)));
  return links.map(([path, link]) => [path, join(machine.place.home, relative(home.root, link))]);
}
