import { builtIns } from '../built-in/plugins.ts';
import type { Engine } from '../contract.ts';
import type { Prices } from '../price.ts';
import type { Hooks, Plugin } from './api.ts';
import { withDefaults } from './engine-defaults.ts';

/** All that the core knows of engines, guards and prices. What ships with muxcrew comes in as plugins, ahead of the rest. */
export class Registry {
  private readonly plugins: Plugin[];

  constructor(...plugins: Plugin[]) {
    this.plugins = [...builtIns, ...plugins];
  }

  /** In the order in which one is picked for a job that names none. */
  get engines(): Engine[] {
    return this.plugins.flatMap(({ engines = [] }) => engines.map(withDefaults));
  }

  get guards(): NonNullable<Hooks['beforeToolCall']>[] {
    return this.plugins.flatMap(({ hooks }) => hooks?.beforeToolCall ?? []);
  }

  get prices(): Prices {
    return Object.assign({}, ...this.plugins.map(({ prices }) => prices));
  }
}

export { type CustomEngines, enginesOfConfig } from '../built-in/plugins.ts';
