import { dollars } from '../../lib/text/quantities.ts';

/** Sums of floats can fall short of a cap that they have reached. */
const ROUNDING_USD = 1e-9;
const WARNING_SHARE = 0.8;

export interface CapUsage {
  name: string;
  limitUsd: number;
  spentUsd: number;
}

export function isReached({ limitUsd, spentUsd }: Pick<CapUsage, 'limitUsd' | 'spentUsd'>): boolean {
  return spentUsd >= limitUsd - ROUNDING_USD;
}

export function isNear({ limitUsd, spentUsd }: CapUsage): boolean {
  return isReached({ limitUsd: limitUsd * WARNING_SHARE, spentUsd });
}

export function describeCapUsage({ name, limitUsd, spentUsd }: CapUsage): string {
  const share = limitUsd > 0 ? Math.floor((spentUsd / limitUsd) * 100 + ROUNDING_USD) : 100;
  return `${share}% of ${name} is used: ${dollars(spentUsd)} of ${dollars(limitUsd)}`;
}
