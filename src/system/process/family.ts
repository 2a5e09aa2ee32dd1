import { until } from '../../lib/async/until.ts';
import { isInside } from '../home/inside.ts';
import { processTable } from '../platform/platform.ts';
import type { ProcessInfo } from '../platform/types.ts';
import { type ProcessId, seemsRunning, signal } from './identity.ts';

/** Set on whatever muxcrew starts for a job. Children inherit it, so it finds those that left their parent. */
export const FAMILY_VARIABLE = 'MUXCREW_FAMILY';

const GRACE_MS = 1000;
const MOST_KILL_ROUNDS = 10;

export interface Family {
  marker: string;
  /** Members seen earlier, whose own children belong too. */
  known?: ProcessId[];
  /** No member started before this process, so the environments of older ones are not read. */
  notOlderThan?: ProcessId;
  /** A folder that only this family works in. */
  ownFolder?: string;
}

/** Ends every process of the family, and no other. */
export async function endFamily(family: Family): Promise<void> {
  let members = findFamily(family);
  // Members can fork while they die, so look again until none is found.
  for (let round = 0; members.length > 0 && round < MOST_KILL_ROUNDS; round++) {
    for (const member of members) signal(member, round === 0 ? 'SIGTERM' : 'SIGKILL');
    await until(() => !members.some(seemsRunning), GRACE_MS);
    members = findFamily({ ...family, known: members });
  }
}

export function findFamily(family: Family, table = processTable): ProcessInfo[] {
  const oldest = family.notOlderThan?.startedAt ?? 0;
  const candidates = table.all().filter(({ pid, startedAt }) => startedAt >= oldest && pid !== process.pid);
  const members = new Map(
    candidates.filter((one) => belongs(one, one.environment, family)).map((one) => [one.pid, one]),
  );
  // A Map visits what is added while it is walked, so this reaches every generation.
  for (const pid of members.keys()) {
    for (const one of candidates) if (one.parent === pid || one.group === pid) members.set(one.pid, one);
  }
  return [...members.values()];
}

function belongs(one: ProcessInfo, readEnvironment: () => string, { marker, known = [], ownFolder }: Family): boolean {
  if (known.some(({ pid, startedAt }) => pid === one.pid && startedAt === one.startedAt)) return true;
  const environment = readEnvironment();
  if (environment.includes(`${FAMILY_VARIABLE}=${marker}`)) return true;
  // What `setsid env -i` leaves: no marker and no parent. A person's shell or editor there has a terminal or a HOME.
  const isStray = one.parent === 1 && !one.hasTerminal && !environment.includes('HOME=');
  const folder = isStray ? processTable.folder(one.pid) : undefined;
  return ownFolder !== undefined && folder !== undefined && isInside(folder, ownFolder);
}
