import { plural } from '../../lib/text/quantities.ts';
import type { Allowance, TurnResult } from '../contract.ts';
import { fromEpochSeconds } from '../describe.ts';
import type { RateLimits } from './protocol.ts';

export function allowanceOf({ primary, secondary }: RateLimits): Allowance[] {
  const windows = [primary, secondary].flatMap((one) => one || []);
  return windows.map(({ windowDurationMins, usedPercent, resetsAt }) => ({
    window: describeWindow(windowDurationMins),
    usedPercent,
    resetsAt: fromEpochSeconds(resetsAt),
  }));
}

/** Work can go on once every window that is full has reset. */
export function withReset(result: TurnResult, allowance: Allowance[]): TurnResult {
  if (result.outcome !== 'failed' || result.cause !== 'rate_limit') return result;
  const resets = allowance.flatMap(({ usedPercent, resetsAt }) => ((usedPercent ?? 0) >= 100 && resetsAt) || []);
  return { ...result, resetsAt: resets.sort().at(-1) };
}

function describeWindow(minutes: number | null): string {
  if (!minutes) return 'current window';
  if (minutes % 1440 === 0) return plural(minutes / 1440, 'day');
  return minutes % 60 === 0 ? plural(minutes / 60, 'hour') : plural(minutes, 'minute');
}
