import { errorCode } from '../../lib/refusal.ts';
import { processTable } from '../platform/platform.ts';

/** Process ids are reused; together with its start time, one names a single process. */
export interface ProcessId {
  pid: number;
  startedAt: number;
}

export function identify(pid: number): ProcessId | undefined {
  const found = processTable.find(pid);
  return found && { pid, startedAt: found.startedAt };
}

export function isRunning({ pid, startedAt }: ProcessId): boolean {
  return processTable.find(pid)?.startedAt === startedAt;
}

/** For polling: never starts a process, at the price of believing a reused id on systems without /proc. */
export function seemsRunning(id: ProcessId): boolean {
  return processTable.isCheap ? isRunning(id) : deliver(id.pid, 0);
}

/** Signals exactly this process, if it still runs. */
export function signal(id: ProcessId, name: NodeJS.Signals): void {
  if (isRunning(id)) deliver(id.pid, name);
}

function deliver(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if (errorCode(error) === 'ESRCH' || errorCode(error) === 'EPERM') return false;
    throw error;
  }
}
