import { cost, describeSize, duration } from '../../lib/text/quantities.ts';
import type { Contender } from './compare.ts';

export const FIGURES = ['DIFF', 'CHECK', 'TIME', 'COST'];

export function figuresOf({ diffSize, checkPassed, seconds, spend }: Contender): string[] {
  const check = checkPassed === null ? 'unchecked' : checkPassed ? 'passed' : 'failed';
  return [diffSize ? describeSize(diffSize) : 'no diff', check, duration(seconds * 1000), cost(spend)];
}

export function describeContender(one: Contender): string {
  return `${one.name}: ${[one.state, ...figuresOf(one)].join(' · ')}`;
}
