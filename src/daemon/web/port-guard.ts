// A script that another program serves on the page's port can use a browser's key for as long as it runs there.
// So the keeper has the port whenever the daemon has not, and a port that is found taken ends the devices that use it.
import { eq, isNull, or } from 'drizzle-orm';
import type { Store } from '../../system/db/store.ts';
import { findKeeper, type Keeper } from '../../system/environments/keeper.ts';
import type { Address } from '../../system/environments/port-holder.ts';
import type { Home } from '../../system/home/paths.ts';
import { devices } from './tables.ts';

const RECONNECT_MS = 1000;

/** Has the keeper listen at the address once the result is called, or this process ends. */
export async function guardPort(home: Home, address: Address): Promise<() => Promise<void>> {
  let keeper: Keeper | undefined;
  let isOver = false;
  async function connect(): Promise<void> {
    keeper = await findKeeper(home);
    keeper?.send({ type: 'hold', address });
    void Promise.resolve(keeper?.closed).then(() =>
      setTimeout(() => (connected = isOver ? connected : connect()), RECONNECT_MS).unref(),
    );
  }
  let connected = connect();
  await connected;
  return async () => {
    isOver = true;
    await connected;
    await keeper?.close();
  };
}

/** Has the keeper let go of the port for `listen`. If that fails, the keeper takes it again. */
export async function takePortBack(home: Home, listen: () => Promise<unknown>): Promise<void> {
  // A keeper that is slow to answer must not pass for another program on the port.
  const keeper = (await findKeeper(home)) ?? (await findKeeper(home));
  try {
    await keeper?.release();
    await listen();
    keeper?.send({ type: 'hold' });
  } finally {
    await keeper?.close();
  }
}

/** With `isItsOwn` the port is the one that the page had, so that a lasting token may have been sent there too. */
export function signOutDevicesOn(store: Store, port: number, isItsOwn: boolean): Promise<void> {
  return store.transact(async (tx) => {
    const exposed = or(eq(devices.port, port), isItsOwn ? isNull(devices.publicKey) : undefined);
    for (const { id } of await tx.db.delete(devices).where(exposed).returning())
      tx.emit({ jobId: null }, { type: 'device.revoked', deviceId: id });
  });
}
