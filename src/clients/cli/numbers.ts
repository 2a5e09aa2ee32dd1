import { InvalidArgumentError } from 'commander';

export function wholeNumber(typed: string): number {
  if (/^#?\d{1,9}$/.test(typed)) return Number(typed.replace('#', ''));
  throw new InvalidArgumentError('Give a whole number.');
}
