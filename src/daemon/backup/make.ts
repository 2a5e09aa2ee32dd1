import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { gte, or, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { folderOf } from '../../core/runs/folder.ts';
import { isUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { VERSION } from '../../install.ts';
import { Refusal } from '../../lib/refusal.ts';
import { dumpDatabase } from '../../system/db/dump.ts';
import { flush, flushName } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import { databaseUrlOf } from '../../system/home/service-environment.ts';
import { DUMP, MANIFEST, type Manifest, portableEntries } from './contents.ts';
import { copyLive } from './copy.ts';

/** What a person writes, and may keep among their dotfiles. A link elsewhere may be an agent's, and lead to anything. */
const OWN_FILES = /^(agents|skills|plugins|.*\.(toml|json))$/;

/** Writes a backup while the crew works. Gives its size. */
export async function makeBackup({ home, store }: Context, file: string): Promise<number> {
  if (existsSync(file)) throw new Refusal('conflict', `${file} exists already. Name a new file.`);
  if (!existsSync(dirname(file))) throw new Refusal('missing', `There is no folder ${dirname(file)}. Make it first.`);
  if (isInside(file, home.root)) throw new Refusal('invalid', `Put the backup outside ${home.root}, which it copies.`);
  const [draft, stage] = [`${file}.partial`, join(home.root, 'backup.draft')];
  const clear = () => Promise.all([draft, stage].map((path) => rm(path, { recursive: true, force: true })));
  const startedAt = new Date();
  try {
    await clear();
    mkdirSync(stage);
    await dumpDatabase(home, databaseUrlOf(home), join(stage, DUMP));
    const [server] = await store.db.execute(sql`select current_setting('server_version_num')::int / 10000 as major`);
    const manifest: Manifest = {
      format: 1,
      version: VERSION,
      madeAt: startedAt.toISOString(),
      home: home.root,
      postgres: Number(server?.major),
    };
    writeFileSync(join(stage, MANIFEST), JSON.stringify(manifest));
    // The dump may lack the end of these runs' journals. Copied after it, they hold all that it has read.
    const unfinished = await store.db
      .select({ id: runs.id })
      .from(runs)
      .where(or(isUnended, gte(runs.endedAt, startedAt)));
    const journals = unfinished.map(({ id }) => relative(home.root, folderOf(home, id)));
    for (const name of [...portableEntries(home.root), ...journals])
      await copyLive(join(home.root, name), join(stage, name), OWN_FILES.test(name) ? home.root : undefined);
    const { create } = await import('tar');
    // A leading @ would mean another archive.
    const entries = readdirSync(stage).map((name) => `./${name}`);
    await create({ file: draft, cwd: stage, gzip: true, mode: 0o600 }, entries);
    await flush(draft);
    renameSync(draft, file);
    flushName(file);
  } finally {
    await clear();
  }
  return statSync(file).size;
}
