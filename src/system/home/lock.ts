import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { claim, claimant } from '../process/claim.ts';
import { isRunning, type ProcessId } from '../process/identity.ts';
import type { Home } from './paths.ts';

/**
 * Makes this process the home's one daemon, until it exits. Each holder claims the number after the last one, so two
 * processes that both find a dead holder cannot both take over. A living holder gives way only to its successor.
 */
export function lockHome(home: Home, predecessorPid?: number): boolean {
  const last = lastClaim(home);
  const holder = holderOf(home, last);
  if ((holder && holder.pid !== predecessorPid) || !claim(join(home.lock, String(last + 1)))) return false;
  if (lastClaim(home) !== last + 1) return false;
  rmSync(join(home.lock, String(last - 1)), { force: true });
  return true;
}

/** The living daemon of this home, whether or not it answers yet. */
export function lockHolder(home: Home): ProcessId | undefined {
  return holderOf(home, lastClaim(home));
}

function holderOf(home: Home, number: number): ProcessId | undefined {
  const holder = claimant(join(home.lock, String(number)));
  return holder && isRunning(holder) ? holder : undefined;
}

function lastClaim(home: Home): number {
  return Math.max(0, ...readdirSync(home.lock).map(Number).filter(Number.isInteger));
}
