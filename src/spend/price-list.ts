import { readFileSync } from 'node:fs';
import { parse } from 'smol-toml';
import type { HomeSettings } from '../config/schema.ts';
import { installed } from '../install.ts';
import type { Prices } from './price.ts';

const shipped = parse(readFileSync(installed('config', 'prices.toml'), 'utf8')).prices as unknown as Prices;

export function pricesUnder({ prices }: HomeSettings): Prices {
  return { ...shipped, ...prices };
}
