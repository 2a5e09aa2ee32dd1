import { existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { gte, or, sql } from 'drizzle-orm';
import type { Context } from '../context.ts';
import { dumpDatabase } from '../db/dump.ts';
import { isInside } from '../home/inside.ts';
import { VERSION } from '../install.ts';
import { Refusal } from '../refusal.ts';
import { folderOf } from '../runs/folder.ts';
import { isUnended } from '../runs/queue.ts';
import { runs } from '../runs/tables.ts';
import { DUMP, MANIFEST, type Manifest, portableEntries } from './contents.ts';

/** Writes a backup while the crew works. Gives its size. */
export async function makeBackup({ home, store }: Context, file: string): Promise<number> {
  if (existsSync(file)) throw new Refusal('conflict', `${file} exists already. Name a new file.`);
  if (!existsSync(dirname(file))) throw new Refusal('missing', `There is no folder ${dirname(file)}. Make it first.`);
  if (isInside(file, home.root)) throw new Refusal('invalid', `Put the backup outside ${home.root}, which it copies.`);
  const draft = `${file}.partial`;
  const startedAt = new Date();
  try {
    await dumpDatabase(home, process.env.MUXCREW_DATABASE_URL || undefined, join(home.root, DUMP));
    const [server] = await store.db.execute(sql`select current_setting('server_version_num')::int / 10000 as major`);
    const manifest: Manifest = {
      format: 1,
      version: VERSION,
      madeAt: startedAt.toISOString(),
      home: home.root,
      postgres: Number(server?.major),
    };
    writeFileSync(join(home.root, MANIFEST), JSON.stringify(manifest));
    // The dump may lack the end of these runs' journals. Copied after it, they hold all that it has read.
    const unfinished = await store.db
      .select({ id: runs.id })
      .from(runs)
      .where(or(isUnended, gte(runs.endedAt, startedAt)));
    const journals = unfinished.map(({ id }) => folderOf(home, id)).filter(existsSync);
    const entries = [...portableEntries(home.root), ...journals.map((folder) => relative(home.root, folder))];
    const { create } = await import('tar');
    await create(
      { file: draft, cwd: home.root, gzip: true, mode: 0o600 },
      // A leading @ would mean another archive.
      [MANIFEST, DUMP, ...entries].map((name) => `./${name}`),
    );
    renameSync(draft, file);
  } finally {
    for (const path of [draft, join(home.root, DUMP), join(home.root, MANIFEST)]) rmSync(path, { force: true });
  }
  return statSync(file).size;
}
