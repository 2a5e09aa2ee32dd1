import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { installed } from '../../src/install.ts';
import { digestOf } from '../../src/lib/digest.ts';
import { stopCluster } from '../../src/system/db/cluster.ts';
import { openDatabase } from '../../src/system/db/open.ts';
import { createHome } from '../../src/system/home/create.ts';
import { POSTGRES } from './sandbox.ts';

const migrations = readdirSync(installed('migrations')).filter((name) => name.endsWith('.sql'));
const version = digestOf(migrations.map((name) => readFileSync(installed('migrations', name), 'utf8')).join());
const TEMPLATE = installed('node_modules', '.cache', `postgres-${POSTGRES.major}-${version.slice(0, 12)}`);

/** Gives a new home an empty, migrated database. It is made once, and copied from then on. */
export async function provideDatabase(home) {
  createHome(home);
  if (existsSync(TEMPLATE)) return cpSync(TEMPLATE, home.postgres, { recursive: true });
  await (await openDatabase(home, undefined)).close();
  await stopCluster(home);
  mkdirSync(dirname(TEMPLATE), { recursive: true });
  const draft = mkdtempSync(`${TEMPLATE}-`);
  cpSync(home.postgres, draft, { recursive: true });
  try {
    renameSync(draft, TEMPLATE);
  } catch {
    // Another test file was first.
    rmSync(draft, { recursive: true });
  }
}
