import { closeSync, existsSync, openSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { until } from '../../lib/async/until.ts';
import { Refusal } from '../../lib/refusal.ts';
import { lastLines } from '../../lib/text/clip.ts';
import { flushName } from '../home/durable.ts';
import type { Home } from '../home/paths.ts';
import { processTable } from '../platform/platform.ts';
import { only } from '../process/environment.ts';
import { endFamily, FAMILY_VARIABLE } from '../process/family.ts';
import { identify, isRunning, type ProcessId, signal } from '../process/identity.ts';
import { installCommand } from '../process/install-command.ts';
import { findPostgres, type PostgresInstall } from './binaries.ts';

export const CLUSTER_USER = 'muxcrew';
export const CLUSTER_PORT = 5432;

// Nothing replicates, and there is one writer at a time.
const LESS_MEMORY = '-c max_logical_replication_workers=0 -c wal_buffers=2MB';

// Postgres refuses to be root, and no other user can enter the home. In a user namespace it is neither.
const AS_NOBODY = ['unshare', '--user', '--map-user=65534', '--map-group=65534'];

/** Starts the home's private Postgres, making it first if need be. The caller holds the home's lock. */
export async function startCluster(home: Home): Promise<ProcessId> {
  const running = clusterProcess(home);
  if (running) return running;
  const install = await chooseInstall(home);
  // What a killed server or an interrupted initdb left running would hold the data folder.
  await endFamily({ marker: home.uniqueName });
  if (!existsSync(home.postgres)) await createCluster(home, install);
  // No server of ours runs, so these are stale, even if another process has their pid by now.
  rmSync(join(home.postgres, 'postmaster.pid'), { force: true });
  rmSync(join(home.sockets, `.s.PGSQL.${CLUSTER_PORT}.lock`), { force: true });

  const address = `-c listen_addresses= -p ${CLUSTER_PORT} -k ${home.sockets}`;
  const options = `-c cluster_name=${home.uniqueName} ${address} ${LESS_MEMORY}`;
  await runProgram(home, install, home.postgres, ['pg_ctl', 'start', '--wait', '--timeout=120', '-o', options]);
  const started = clusterProcess(home);
  if (!started) throw new Refusal('unavailable', `Postgres stopped right after its start. See ${home.postgresLog}`);
  return started;
}

export async function stopCluster(home: Home): Promise<void> {
  const server = clusterProcess(home);
  if (!server) return;
  signal(server, 'SIGINT'); // Postgres's "fast" shutdown.
  if (!(await until(() => !isRunning(server), 60_000))) {
    throw new Refusal('unavailable', `Postgres (pid ${server.pid}) did not stop. See ${home.postgresLog}`);
  }
}

export function clusterProcess(home: Home): ProcessId | undefined {
  const pidFile = join(home.postgres, 'postmaster.pid');
  const pid = existsSync(pidFile) ? Number.parseInt(readFileSync(pidFile, 'utf8'), 10) : 0;
  return pid > 0 && processTable.commandLine(pid).includes(`cluster_name=${home.uniqueName}`)
    ? identify(pid)
    : undefined;
}

/** The installed server that can open this home's data. */
export async function chooseInstall(home: Home): Promise<PostgresInstall> {
  const installs = await findPostgres(process.env);
  const versionFile = join(home.postgres, 'PG_VERSION');
  const needed = existsSync(versionFile) ? Number(readFileSync(versionFile, 'utf8')) : undefined;
  const install = installs.find(({ major }) => needed === undefined || major === needed);
  if (install) return install;
  throw new Refusal(
    'unavailable',
    needed === undefined
      ? `The Postgres server (initdb, pg_ctl) is not installed. Run: ${installCommand('postgres')}\nOr set MUXCREW_DATABASE_URL to a server of your own.`
      : `${home.postgres} was made by Postgres ${needed}, which is not installed; the data is untouched. Install that major version to go on.\nTo move to a later one, then run: muxcrew backup crew.tar.gz && muxcrew restore crew.tar.gz`,
  );
}

/** Refuses if we are root on a system that lets nobody make a user namespace. */
export async function requireUserNamespace(): Promise<void> {
  const [unshare = '', ...args] = AS_NOBODY;
  if (process.getuid?.() !== 0 || !(await execa(unshare, [...args, 'true'], { reject: false })).failed) return;
  throw new Refusal(
    'unavailable',
    'Postgres will not run as root, and this system allows no user namespace to get round that. Run muxcrew as an ordinary user, or set MUXCREW_DATABASE_URL.',
  );
}

async function createCluster(home: Home, install: PostgresInstall): Promise<void> {
  // Built beside its place and then moved, so that an interrupted first start leaves no half-made cluster.
  const draft = `${home.postgres}.draft`;
  rmSync(draft, { recursive: true, force: true });
  const initdb = ['initdb', '--encoding=UTF8', '--locale=C', '--auth=trust', `--username=${CLUSTER_USER}`];
  await runProgram(home, install, draft, initdb);
  renameSync(draft, home.postgres);
  flushName(home.postgres);
}

async function runProgram(home: Home, { folder }: PostgresInstall, data: string, [name = '', ...args]: string[]) {
  const isRoot = process.getuid?.() === 0;
  const [program = '', ...programArgs] = [...(isRoot ? AS_NOBODY : []), join(folder, name), ...args];
  // The data folder goes in PGDATA and the log is a descriptor, because pg_ctl puts its -D and -l into a shell line.
  const env = { ...only(process.env, ['PATH', 'TZ']), LC_ALL: 'C', PGDATA: data, [FAMILY_VARIABLE]: home.uniqueName };
  const log = openSync(home.postgresLog, 'a', 0o600) as 3;
  const options = { env, extendEnv: false, cwd: '/', detached: true, reject: false };
  const result = await execa(program, programArgs, { ...options, stdio: ['ignore', log, log] });
  closeSync(log);
  if (!result.failed) return;
  const output = lastLines(readFileSync(home.postgresLog, 'utf8'), 5) || result.shortMessage;
  await requireUserNamespace();
  throw new Refusal(
    'unavailable',
    `Postgres did not start (${name}):\n${output}\nThe whole log is ${home.postgresLog}`,
  );
}
