import { readFileSync } from 'node:fs';
import { parse } from 'smol-toml';
import { installed } from '../../install.ts';
import { definePlugin, type Prices } from '../plugin-api/api.ts';

let shipped: Prices | undefined;

export const prices = definePlugin({
  // Read on first use, since a runner gets its prices from its spec.
  get prices() {
    shipped ??= parse(readFileSync(installed('config', 'prices.toml'), 'utf8')).prices as unknown as Prices;
    return shipped;
  },
});
