// What an agent is told when the sandbox seems to have stopped its command.
import { OUTSIDE_COMMAND } from './scripts.ts';

/** How programs word a write to a read-only mount, a connection with no network, and a socket that is hidden. */
export const SIGNS = [
  ...['ead-only file system', 'EROFS', 'ENETUNREACH', 'etwork is unreachable', 'EAI_AGAIN', 'Could not resolve host'],
  ...['Temporary failure in name resolution', 'docker.sock', '.s.PGSQL', '"no new privileges"'],
  ...(process.platform === 'darwin' ? ['peration not permitted'] : []),
];

export const WHAT_IT_ALLOWS =
  "Commands can write only the job's folder, /tmp and the package caches. Keys, logins and other programs' sockets are hidden, and other hosts are reached only through the HTTP proxy in the environment.";

export const HOW_TO_LEAVE = `If a command has to run outside, ask the person by running: ${OUTSIDE_COMMAND} PROGRAM ARGUMENTS`;

export const ADVICE = `muxcrew's sandbox may have stopped this command. ${WHAT_IT_ALLOWS} ${HOW_TO_LEAVE}`;

export const HOW_TO_WIDEN = 'The person can allow more with the settings allow_writes, allow_reads and allow_hosts.';
