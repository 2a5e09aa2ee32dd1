import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import system from '../../../config/system.json' with { type: 'json' };

export interface PostgresInstall {
  folder: string;
  major: number;
}

/** Every installed Postgres server: those on PATH first, then the others, newest first. */
export async function findPostgres(env: NodeJS.ProcessEnv): Promise<PostgresInstall[]> {
  // Packagers keep the server off PATH, in a folder per major version.
  const versioned = system.postgresFolders
    .filter(({ parent }) => existsSync(parent))
    .flatMap(({ parent, pattern }) =>
      readdirSync(parent)
        .filter((name) => new RegExp(pattern).test(name))
        .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
        .map((name) => join(parent, name, 'bin')),
    );
  const folders = [...(env.PATH ?? '').split(delimiter), ...versioned]
    .filter((folder) => ['initdb', 'pg_ctl', 'postgres'].every((name) => existsSync(join(folder, name))))
    .map((folder) => dirname(realpathSync(join(folder, 'postgres'))));
  const installs = await Promise.all([...new Set(folders)].map(inspect));
  return installs.filter(({ major }) => Number.isInteger(major));
}

async function inspect(folder: string): Promise<PostgresInstall> {
  const { stdout } = await execa(join(folder, 'postgres'), ['--version'], { reject: false, timeout: 10_000 });
  return { folder, major: Number(/\) (\d+)/.exec(stdout)?.[1]) };
}
