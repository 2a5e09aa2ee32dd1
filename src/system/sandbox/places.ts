// Which parts of the file system a sandbox hides, shows and lets commands write.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { installed } from '../../install.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { folded, isInside, mayBeInside } from '../home/inside.ts';
import { resolveLinks } from '../home/paths.ts';
import { platform } from '../platform/platform.ts';
import type { Environment } from '../process/environment.ts';
import { type Place, rootsOf, type SandboxSpec } from './spec.ts';

const inFolder = (folder: string, names: string) => names.split(/,\s+/).map((name) => `${folder}/${name}`);

const SECRETS = [
  ...inFolder('~', '.ssh, .gnupg, .netrc, .git-credentials, .pgpass, .my.cnf, .pypirc, .password-store, .1password'),
  ...inFolder('~', '.aws, .azure, .kube, .oci, .boto, .s3cfg, .vault-token, .terraform.d, .terraformrc, .pulumi, .fly'),
  ...inFolder(
    '~',
    '.docker, .colima, .lima, .orbstack, .rd, .gem/credentials, .mozilla, .thunderbird, .pki, .Xauthority',
  ),
  ...inFolder('~', '.bash_history, .zsh_history, .psql_history, .python_history, .node_repl_history, .env, .muxcrew'),
  ...inFolder('~', 'snap/firefox, snap/chromium, .var/app, .local/share/keyrings, .cache/huggingface/token'),
  ...['~/.config', '$XDG_CONFIG_HOME'].flatMap((folder) => [
    ...inFolder(folder, 'gcloud, doctl, hcloud, rclone, sops, op, gh, hub, glab-cli, git/credentials, github-copilot'),
    ...inFolder(
      folder,
      'google-chrome, chromium, BraveSoftware, microsoft-edge, vivaldi, opera, mozilla, Slack, discord',
    ),
  ]),
  ...inFolder('~/Library', 'Keychains, Cookies, Safari, Mail, Messages, Containers, Group Containers'),
  ...inFolder('~/Library/Application Support', 'Google, Chromium, Firefox, BraveSoftware, Microsoft Edge, Arc, Slack'),
  ...['$SSH_AUTH_SOCK', '$GNUPGHOME', '$KUBECONFIG', '$DOCKER_CONFIG', '$GH_CONFIG_DIR', '$CLOUDSDK_CONFIG', '$NETRC'],
  ...['$AWS_SHARED_CREDENTIALS_FILE', '$GOOGLE_APPLICATION_CREDENTIALS', '$AZURE_CONFIG_DIR'],
  // Only root could read these anyway.
  ...inFolder('/etc', 'shadow, gshadow, ssh, ssl/private'),
];

/** Other programs keep their sockets and scratch files here. Under WSL, the last holds the Windows profiles. */
const SHARED_FOLDERS = ['/run', '/var/tmp', '/dev/shm', '/tmp', '$TMPDIR', '$XDG_RUNTIME_DIR', '/mnt/c/Users'];

/** In a CLI's folder: its settings, logins and transcripts. The rest, such as skills and hooks, commands may need. */
const PRIVATE_TO_A_CLI =
  /^\.|\.(jsonc?|jsonl|toml|db|sqlite)\b|^(projects|(archived_)?sessions|history|tmp|ide|backups|file-history|debug|storage|logs?)$/;

/** Undefined if it starts with a variable that is not set. */
function expand(path: string, env: Environment): string | undefined {
  const [, name = 'HOME', rest] = /^(?:~|\$(\w+))(\/.*|$)/s.exec(path) ?? [];
  const start = rest === undefined ? path : env[name];
  return start && isAbsolute(start) ? join(start, rest ?? '') : undefined;
}

const namesIn = (folder: string) => orUndefined(() => readdirSync(folder)) ?? [];

/** Shortest path first. `temporary` takes the place of /tmp, and `own` are further places of the caller's. */
export function placesOf(spec: SandboxSpec, env: Environment, temporary: string, own: Place[]): Place[] {
  const real = (paths: string[]) => paths.flatMap((one) => expand(one, env) ?? []).map(resolveLinks);
  const as = (access: Place['access'], paths: string[]) => paths.map((path): Place => ({ path, access }));
  const cliFolders = real(spec.cliFolders);
  const ofClis = cliFolders.flatMap((folder) =>
    namesIn(folder).map(
      (name): Place => ({ path: join(folder, name), access: PRIVATE_TO_A_CLI.test(name) ? 'none' : 'read' }),
    ),
  );
  const shared = real(SHARED_FOLDERS);
  const toolchains = (env.PATH ?? '').split(delimiter).flatMap((bin) => [bin, join(bin, '..', 'lib')]);
  const needed = [env.HOME ?? '', installed(), dirname(process.execPath), ...toolchains].filter(
    (path) => isAbsolute(path) && shared.some((one) => isInside(path, one) && path !== one),
  );
  const writes = real([...spec.writes, ...(spec.cache ? [spec.cache] : [])]);
  // Of two entries for one path, the later counts.
  const places = [
    ...as('none', shared),
    ...(platform.sandbox === 'bubblewrap' ? [{ path: '/tmp', access: 'write' as const, source: temporary }] : []),
    ...as('none', [...real(SECRETS), ...cliFolders]),
    ...ofClis,
    ...as('read', [...needed, ...real(spec.reads)]),
    ...as('write', writes),
    ...as('none', real([...spec.ownFolders, ...spec.hidden])),
    ...as(spec.isReadOnly ? 'read' : 'write', rootsOf(spec)),
    ...as('write', [temporary]),
    ...own,
  ];
  const sorted = [...new Map(places.map((one) => [one.path, one])).values()].sort(byPath);
  const hiddenSockets = as(
    'none',
    liveSockets().filter((path) => placeAt(sorted, path).access === 'read'),
  );
  const isListed = ({ path }: Place) => sorted.some((one) => one.path === path);
  return [...sorted, ...hiddenSockets.filter((one) => !isListed(one))].sort(byPath);
}

const byPath = (a: Place, b: Place) => a.path.length - b.path.length;

/** The entry that holds for a path whose links are resolved. */
export function placeAt(places: Place[], path: string): Place {
  return places.findLast((one) => isInside(path, one.path)) ?? { path: '/', access: 'read' };
}

/** A unix socket on a read-only mount still takes connections. */
function liveSockets(): string[] {
  if (platform.sandbox === 'seatbelt') return [];
  const paths = readFileSync('/proc/net/unix', 'utf8').match(/(?<=^(?:\S+ +){7})\/.*/gm) ?? [];
  return [...new Set(paths)].filter(existsSync).map(resolveLinks);
}

/** Whether commands can read a path and everything below it. */
export function isWhollyVisible(places: Place[], path: string): boolean {
  const isHiddenBelow = places.some(
    (one) => one.access === 'none' && mayBeInside(one.path, path) && existsSync(one.path),
  );
  const inAnyCase = placeAt(
    places.map((one) => ({ ...one, path: folded(one.path) })),
    folded(path),
  );
  const isShown = [placeAt(places, path), inAnyCase].every((one) => one.access !== 'none' && !one.source);
  return isShown && !isHiddenBelow && !/^\/(proc|dev|sys)(\/|$)/.test(path);
}
