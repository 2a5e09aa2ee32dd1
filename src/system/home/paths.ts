import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

// A socket path holds 103 bytes on macOS, and Postgres adds a file name of its own.
const SOCKET_FOLDER_LIMIT = 80;

export type Home = ReturnType<typeof locateHome>;

/** Where everything of one muxcrew home lives. Creates nothing. */
export function locateHome(env: NodeJS.ProcessEnv = process.env) {
  const usual = resolveLinks(join(homedir(), '.muxcrew'));
  const root = env.MUXCREW_HOME ? resolveLinks(env.MUXCREW_HOME) : usual;
  const uniqueName = `muxcrew-${shortHash(root)}`;
  // pg_ctl hands this folder to a shell, so it must be plain as well as short.
  const holdsSockets = root.length <= SOCKET_FOLDER_LIMIT && /^[\w./-]+$/.test(root);
  const sockets = holdsSockets ? root : `/tmp/${uniqueName}-${process.getuid?.()}`;
  return {
    root,
    uniqueName,
    isUsual: root === usual,
    tmuxLabel: root === usual ? 'muxcrew' : uniqueName,
    sockets,
    apiSocket: join(sockets, 'api.sock'),
    keeperSocket: join(sockets, 'keeper.sock'),
    id: join(root, 'id'),
    booted: join(root, 'booted'),
    token: join(root, 'token'),
    config: join(root, 'config.toml'),
    dashboard: join(root, 'dashboard.json'),
    botTokens: join(root, 'bot-tokens.json'),
    pushKeys: join(root, 'push-keys.json'),
    serviceEnvironment: join(root, 'service-env.json'),
    webPort: join(root, 'web-port'),
    signIn: join(root, 'sign-in.html'),
    general: join(root, 'general'),
    lock: join(root, 'lock'),
    log: join(root, 'daemon.log'),
    postgres: join(root, 'postgres'),
    postgresLog: join(root, 'postgres.log'),
    attachments: join(root, 'attachments'),
    apps: join(root, 'apps'),
    plugins: join(root, 'plugins'),
    pluginCopies: join(root, 'plugin-copies'),
    pluginData: join(root, 'plugin-data'),
    themes: join(root, 'plugin-themes'),
    models: join(root, 'models'),
    spaces: join(root, 'spaces'),
    wikiFiles: join(root, 'wiki-files'),
    runs: join(root, 'runs'),
    kept: join(root, 'kept'),
    undo: join(root, 'undo'),
    checks: join(root, 'checks'),
    ready: join(root, 'ready'),
    caches: join(root, 'caches'),
    sandboxes: join(root, 'sandboxes'),
    selfTests: join(root, 'self-tests'),
    worktrees: join(root, 'worktrees'),
  };
}

/** The real location of a path whose last parts may not exist yet. */
export function resolveLinks(path: string): string {
  const absolute = resolve(path);
  return existsSync(absolute)
    ? realpathSync.native(absolute)
    : join(resolveLinks(dirname(absolute)), basename(absolute));
}

// FNV-1a. Loading node:crypto for this would add a tenth to every command's start.
function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}
