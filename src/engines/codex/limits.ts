import { plural } from '../../lib/text/quantities.ts';
import type { Allowance, TurnResult } from '../contract.ts';
import { fromEpochSeconds } from '../describe.ts';
import type { RateLimits } from './protocol.ts';

const GENERAL = 'codex';

/** Follows a subscription's limits: the general one, and those of single models. Each is reported by itself. */
export class Limits {
  private readonly windows = new Map<string, Allowance[]>();

  note({ limitId, limitName, primary, secondary }: RateLimits): Allowance[] {
    const id = limitId ?? GENERAL;
    const windows = [primary, secondary]
      .flatMap((one) => one || [])
      .map(({ windowDurationMins, usedPercent, resetsAt }) => ({
        window: describeWindow(windowDurationMins) + (id === GENERAL ? '' : ` ${limitName ?? id}`),
        usedPercent,
        resetsAt: fromEpochSeconds(resetsAt),
      }));
    // The limit that stops a turn is the last one to be reported.
    this.windows.delete(id);
    if (windows.length > 0) this.windows.set(id, windows);
    return windows;
  }

  /** Work can go on once every window of that limit that is full has reset. */
  explain(result: TurnResult, model: string): TurnResult {
    if (result.outcome !== 'failed' || result.cause !== 'rate_limit') return result;
    const isFull = ({ usedPercent }: Allowance) => (usedPercent ?? 0) >= 100;
    const [id = GENERAL, windows = []] = [...this.windows].findLast(([, all]) => all.some(isFull)) ?? [];
    const resets = windows.filter(isFull).flatMap(({ resetsAt }) => resetsAt ?? []);
    return { ...result, resetsAt: resets.sort().at(-1), model: id === GENERAL ? undefined : model };
  }
}

function describeWindow(minutes: number | null): string {
  if (!minutes) return 'current window';
  if (minutes % 1440 === 0) return plural(minutes / 1440, 'day');
  return minutes % 60 === 0 ? plural(minutes / 60, 'hour') : plural(minutes, 'minute');
}
