import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { installService } from '../../../src/clients/cli/local/service.ts';
import { launchd } from '../../../src/clients/cli/local/service-managers.ts';
import { macos } from '../../../src/system/platform/macos.ts';
import { findFamily } from '../../../src/system/process/family.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

// Written in the formats of a Mac's ps and netstat, and not recorded on one.
const PS = `    1     0     1 Ss   ??       Fri Jan  1 08:00:00 2027     /sbin/launchd
  501     1   501 S+   ttys003  Fri Jan  1 09:30:05 2027     -zsh HOME=/Users/a TERM=xterm
90001     1 90001 S    ??       Sun Jan 10 10:00:00 2027     node server.js HOME=/Users/a MUXCREW_FAMILY=run-1
90002 90001 90001 R    ??       Sun Jan 10 10:00:01 2027     (cc)
90003 90001 90001 Z    ??       Sun Jan 10 10:00:02 2027     <defunct>
`;
const NETSTAT = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp6       0      0  ::1.3000               ::1.52011              TIME_WAIT
`;

test("a run's processes are found with one ps", () => {
  const run = vi.fn(() => PS);
  expect(findFamily({ marker: 'run-1' }, macos(run).processes)).toMatchObject([
    { pid: 90001, parent: 1, hasTerminal: false, startedAt: Date.UTC(2027, 0, 10, 10) },
    { pid: 90002 },
  ]);
  expect(run).toHaveBeenCalledOnce();
});

test("netstat's sockets are read", () => {
  expect(macos(() => NETSTAT).sockets()).toEqual([
    { port: 5432, isListening: true, isLoopback: true },
    { port: 3000, isListening: true, isLoopback: false },
    { port: 3000, isListening: false, isLoopback: true },
  ]);
});

/** Like the real one, it returns from bootout while the service still ends, and cannot bootstrap until then. */
const LAUNCHCTL = `#!/bin/sh
cd "\${0%/*}"
case "$1 $2" in
  bootout*) printf xxx > ending ;;
  'print gui/'*/*) [ -s ending ] && { read -r rest < ending; printf %s "\${rest#x}" > ending; } ;;
  bootstrap*) [ ! -s ending ] && echo started >> starts || { echo 'Bootstrap failed: 5: Input/output error' >&2; exit 5; } ;;
esac
`;

test('installing over a running launchd service starts it again', async () => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  onTestFinished(() => vi.unstubAllEnvs());
  new Project(box, box.bin).write({ launchctl: LAUNCHCTL });
  vi.stubEnv('PATH', box.env.PATH);
  const service = { ...launchd(box.home, ['node']), file: box.path('service.plist') };
  await installService(box.home, service);
  await installService(box.home, service);
  expect([existsSync(service.file), readFileSync(join(box.bin, 'starts'), 'utf8')]).toEqual([
    true,
    'started\nstarted\n',
  ]);
});
