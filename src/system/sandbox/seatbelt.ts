// The sandbox on macOS. Seatbelt has no namespaces, so each command starts under the same profile.
import { writeFileSync } from 'node:fs';
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { parse } from 'unbash';
import type { Container, Place } from './spec.ts';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** `closedPorts` are those on which this machine's own services listen. Loopback is open otherwise, for the job's servers. */
export function seatbeltProfile(places: Place[], closedPorts: number[], hasNetwork = true): string {
  const paths = (...kinds: Place['access'][]) =>
    places.filter(({ access, source }) => kinds.includes(access) && !source).map(({ path }) => path);
  const writable = paths('write');
  const isInWritable = (path: string) => writable.some((one) => path.startsWith(`${one}/`));
  const line = wrapCommandWithSandboxMacOS({
    command: 'true',
    binShell: '/bin/sh',
    needsNetworkRestriction: true,
    allowLocalBinding: hasNetwork,
    allowUnixSockets: writable,
    allowPty: true,
    allowGitConfig: true,
    // Go and the system's curl verify certificates through this service.
    enableWeakerNetworkIsolation: true,
    readConfig: { denyOnly: paths('none'), allowWithinDeny: paths('read', 'write') },
    writeConfig: {
      allowOnly: ['/dev/null', '/dev/tty', '/dev/stdout', '/dev/stderr', '/dev/fd', '/dev/dtracehelper', ...writable],
      denyWithinAllow: places
        .filter(({ access, path }) => access !== 'write' && isInWritable(path))
        .map(({ path }) => path),
    },
  });
  // The library gives the profile only as a word of a command line.
  const command = parse(line).commands[0]?.command;
  const words = command?.type === 'Command' ? command.args.map((word) => ('value' in word ? word.value : '')) : [];
  const profile = words[words.indexOf(SANDBOX_EXEC) + 2];
  return [profile, ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`)].join('\n');
}

/** `file` gets the profile. */
export function startSeatbelt(places: Place[], closedPorts: number[], file: string): Container {
  writeFileSync(file, seatbeltProfile(places, closedPorts));
  return {
    enter: [SANDBOX_EXEC, '-f', file],
    close: async () => {},
  };
}

export const seatbeltOnce = (places: Place[]) => [SANDBOX_EXEC, '-p', seatbeltProfile(places, [], false)];
