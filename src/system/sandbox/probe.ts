// Proves that a sandbox starts here, and holds.

import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from '../../lib/or-undefined.ts';
import { messageOf } from '../../lib/refusal.ts';
import { platform } from '../platform/platform.ts';
import type { Environment } from '../process/environment.ts';
import { installCommand } from '../process/install-command.ts';
import { findProgram, requireProgram } from './programs.ts';
import { runForOutput } from './run-script.ts';
import type { Place } from './spec.ts';
import { startContainer } from './start.ts';

/** Prints each thing that it could do and should not. `$0` is the probe's folder, and `$1` a port of this machine. */
const ATTEMPTS = `exec 2> /dev/null
echo > "$0/open/written" || echo "cannot write its own folder"
echo > "$0/shown/written" && echo "can write outside its folder"
read -r _ < "$0/hidden/key" && echo "can read a hidden file"
(exec 3<> "/dev/tcp/127.0.0.1/$1") && echo "can reach this machine's services"
while read -r name value; do [[ $name = CapPrm: && $value = *[1-9a-f]* ]] && echo "has root's powers"; done < /proc/self/status
exit 0`;

/** By the program that starts it. A fault is looked at anew each time, since the person may have mended it. */
const proven = new Map<string | undefined, Promise<string | undefined>>();

/** Why no sandbox can start here, with the fix. Undefined if one can. */
export function sandboxFault(env: Environment): Promise<string | undefined> {
  const program = findProgram('bwrap', env);
  const result =
    proven.get(program) ??
    probe(env).then(
      () => undefined,
      (error) => {
        proven.delete(program);
        return explain(messageOf(error), env);
      },
    );
  proven.set(program, result);
  return result;
}

async function probe(env: Environment): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muxcrew-probe-')));
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  try {
    await once(server, 'listening');
    const places = Object.entries({ shown: 'read', open: 'write', hidden: 'none' } as const).map(
      ([name, access]): Place => ({ path: join(folder, name), access }),
    );
    for (const { path } of places) mkdirSync(path);
    writeFileSync(join(folder, 'hidden', 'key'), 'key\n');
    const container = await startContainer(
      [{ path: folder, access: 'read' }, ...places],
      { ...env, HOME: '' },
      { folder, mayReach: () => false },
    );
    const port = String((server.address() as AddressInfo).port);
    const attempts = [...container.enter, requireProgram('bash', env), '--norc', '-c', ATTEMPTS, folder, port];
    const found = await runForOutput(attempts, '/', {}).finally(container.close);
    if (found) throw new Error(`A command in it ${found.trim().split('\n').join(', and ')}.`);
  } finally {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function explain(cause: string, env: Environment): string {
  if (platform.sandbox === 'seatbelt') return `${cause} If muxcrew itself runs in a sandbox, start it outside.`;
  if (!findProgram('bwrap', env)) return `bubblewrap is not installed. Run: ${installCommand('bwrap')}`;
  if (!findProgram('nsenter', env) || !findProgram('setpriv', env)) return `${cause} Install util-linux.`;
  const setting = (name: string) =>
    orUndefined(() => readFileSync(`/proc/sys/${name.replace('.', '/')}`, 'utf8').trim());
  const set = (name: string, value: number) =>
    `Run: echo ${name}=${value} | sudo tee /etc/sysctl.d/60-muxcrew.conf && sudo sysctl --system`;
  if (existsSync('/.dockerenv') || existsSync('/run/.containerenv'))
    return `${cause}\nA container must allow user namespaces. Start it with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`;
  if (setting('kernel.apparmor_restrict_unprivileged_userns') === '1')
    return `${cause}\nAppArmor keeps bubblewrap from user namespaces. ${set('kernel.apparmor_restrict_unprivileged_userns', 0)}`;
  if (setting('kernel.unprivileged_userns_clone') === '0')
    return `${cause}\nUser namespaces are off. ${set('kernel.unprivileged_userns_clone', 1)}`;
  if (setting('user.max_user_namespaces') === '0')
    return `${cause}\nUser namespaces are off. ${set('user.max_user_namespaces', 15_000)}`;
  return `${cause}\nbubblewrap needs user namespaces. To see whether they work: bwrap --unshare-all --ro-bind / / true`;
}
