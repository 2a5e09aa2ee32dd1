import { cost } from '../../../lib/text/quantities.ts';

/** For a line of facts with no labels, where a bare "unknown" could be about anything. */
export function describeCost(spend: Parameters<typeof cost>[0]): string {
  return spend.usd === null ? 'cost unknown' : cost(spend);
}
