// What an agent is told when the sandbox seems to have stopped its command.

import { join } from 'node:path';
import { platform } from '../platform/platform.ts';
import { OUTSIDE_COMMAND } from './scripts.ts';
import type { Place, SandboxSpec } from './spec.ts';

/** How programs word a write to a read-only mount, a connection with no network, and a socket that is hidden. */
const SIGNS = [
  ...['ead-only file system', 'EROFS', 'ENETUNREACH', 'etwork is unreachable', 'EAI_AGAIN', 'Could not resolve host'],
  ...['Temporary failure in name resolution', 'docker.sock', '.s.PGSQL', '"no new privileges"'],
  ...(platform.sandbox === 'seatbelt' ? ['peration not permitted'] : []),
];

export const WHAT_IT_ALLOWS =
  "Commands can write only the job's folders, /tmp and the package caches. Keys, logins and other programs' sockets are hidden, and other hosts are reached only through the HTTP proxy in the environment.";

export const HOW_TO_LEAVE = `If a command has to run outside, ask the person by running: ${OUTSIDE_COMMAND} PROGRAM ARGUMENTS`;

export const ADVICE = `muxcrew's sandbox may have stopped this command. ${WHAT_IT_ALLOWS} ${HOW_TO_LEAVE}`;

export const HOW_TO_WIDEN = 'The person can allow more with the settings allow_writes, allow_reads and allow_hosts.';

/** The texts by which a command's output shows that the sandbox has stopped it. */
export function signsOf({ ownFolders, root }: SandboxSpec, places: Place[], temporary: string): string[] {
  const open = [root, temporary, ...places.filter(({ access }) => access !== 'none').map(({ path }) => path)];
  const isNamedByChance = (path: string) => path.length <= 8 || open.some((one) => one.startsWith(path));
  const hidden = places.filter(({ access, path }) => access === 'none' && !isNamedByChance(path));
  return [...SIGNS, ...ownFolders.map((one) => join(one, 'token')), ...hidden.map(({ path }) => path)];
}
