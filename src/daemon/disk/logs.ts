import { existsSync, statSync } from 'node:fs';
import { copyFile, rename, truncate } from 'node:fs/promises';
import type { Context, Stoppable } from '../../core/context.ts';
import { messageOf } from '../../lib/refusal.ts';

const LARGEST_BYTES = 10 * 1024 * 1024;
const OLD_ONES_KEPT = 3;
const EVERY_MS = 60_000;

export function startLogRotation({ home, log }: Context): Stoppable {
  async function pass(): Promise<void> {
    for (const file of [home.log, home.postgresLog])
      await rotate(file).catch((error) => log.warn({ file, error: messageOf(error) }, 'cannot rotate a log'));
  }
  const timer = setInterval(pass, EVERY_MS);
  void pass();
  return { stop: async () => clearInterval(timer) };
}

/** The file is copied and emptied, not moved: Postgres and the daemon's children hold it open. */
async function rotate(file: string): Promise<void> {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) < LARGEST_BYTES) return;
  // First, so that a full disk pushes no older log out.
  await copyFile(file, `${file}.0`);
  await truncate(file);
  for (let age = OLD_ONES_KEPT - 1; age >= 0; age--)
    if (existsSync(`${file}.${age}`)) await rename(`${file}.${age}`, `${file}.${age + 1}`);
}
