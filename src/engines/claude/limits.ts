import type { AgentEvent, TurnResult } from '../contract.ts';
import { fromEpochSeconds } from '../describe.ts';
import { warningEvent } from '../events.ts';
import type { RateLimitInfo } from './protocol.ts';

/** Follows a subscription's limits. A login by API key tells of none. */
export class Limits {
  private last: RateLimitInfo | undefined;

  note(info: RateLimitInfo): AgentEvent[] {
    const isNewWarning = info.status === 'allowed_warning' && this.last?.status !== info.status;
    this.last = info;
    const windows = Object.entries(
      info.unifiedWindows ?? (info.rateLimitType ? { [info.rateLimitType]: info } : {}),
    ).map(([name, { utilization, resetsAt }]) => ({
      window: name.replace('five_hour', '5 hours').replace('seven_day', '7 days').replaceAll('_', ' '),
      usedPercent: typeof utilization === 'number' ? Math.round(utilization * 100) : null,
      resetsAt: fromEpochSeconds(resetsAt),
    }));
    const warning = warningEvent('The allowance is nearly used up. See: muxcrew spend');
    return [{ type: 'allowance', windows }, ...(isNewWarning ? [warning] : [])];
  }

  /** Only a turn that fails is a stop: with extra usage paid for, work goes on after a rejection. */
  explain(result: TurnResult): TurnResult {
    if (result.outcome !== 'failed' || result.cause !== 'rate_limit' || this.last?.status !== 'rejected') return result;
    return { ...result, resetsAt: fromEpochSeconds(this.last.resetsAt) ?? undefined };
  }
}
