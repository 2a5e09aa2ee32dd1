import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { eventually } from './sandbox.ts';
import { SshHost } from './sshd.ts';

/** An SSH host for a whole test file, added under its alias. It is in `.host` once the tests run. */
export function useHost(box, options = {}) {
  const holder = { host: undefined };
  beforeAll(async () => {
    holder.host = await addHost(box, options);
  });
  afterAll(() => holder.host?.close());
  return holder;
}

export async function addHost(box, { slots = 20, ...options } = {}) {
  const host = await SshHost.start(box, options);
  await box.json(['host', 'add', host.alias, host.address, '--slots', String(slots)]);
  return host;
}

/** The worker's home on a host. */
export function workerHome(host) {
  const homes = join(host.home, '.muxcrew-worker', 'homes');
  return join(homes, readdirSync(homes)[0]);
}

export const worktreeOn = (host, job) => join(workerHome(host), 'worktrees', job.id);

export const hostState = (box, name, state) =>
  eventually(
    async () => (await box.api.call('hosts.list', {})).find((one) => one.name === name && one.state === state),
    `${name} to be ${state}`,
  );
