import type { AgentEvent, TurnResult } from '../contract.ts';
import { fromEpochSeconds } from '../describe.ts';
import { warningEvent } from '../events.ts';
import type { RateLimitInfo } from './protocol.ts';

/** The limits that hold for one family of models only. */
const FAMILIES: Record<string, string> = {
  seven_day_opus: 'opus',
  seven_day_sonnet: 'sonnet',
  seven_day_overage_included: 'fable',
};

const nameOf = (type: string) =>
  FAMILIES[type]
    ? `7 days ${FAMILIES[type]}`
    : type.replace('five_hour', '5 hours').replace('seven_day', '7 days').replaceAll('_', ' ');

/** Follows a subscription's limits. A login by API key tells of none. */
export class Limits {
  private last: RateLimitInfo | undefined;

  note(info: RateLimitInfo): AgentEvent[] {
    const isNewWarning = info.status === 'allowed_warning' && this.last?.status !== info.status;
    this.last = info;
    const named = { utilization: info.status === 'rejected' ? 1 : info.utilization, resetsAt: info.resetsAt };
    const all = { ...(info.rateLimitType && { [info.rateLimitType]: named }), ...info.unifiedWindows };
    const windows = Object.entries(all).map(([type, { utilization, resetsAt }]) => ({
      window: nameOf(type),
      usedPercent: typeof utilization === 'number' ? Math.round(utilization * 100) : null,
      resetsAt: fromEpochSeconds(resetsAt),
    }));
    const warning = warningEvent('The allowance is nearly used up. See: muxcrew spend');
    return [{ type: 'allowance', windows }, ...(isNewWarning ? [warning] : [])];
  }

  /** Only a turn that fails is a stop: with extra usage paid for, work goes on after a rejection. */
  explain(result: TurnResult): TurnResult {
    if (result.outcome !== 'failed' || result.cause !== 'rate_limit' || this.last?.status !== 'rejected') return result;
    const { resetsAt, rateLimitType = '' } = this.last;
    return { ...result, resetsAt: fromEpochSeconds(resetsAt) ?? undefined, model: FAMILIES[rateLimitType] };
  }
}
