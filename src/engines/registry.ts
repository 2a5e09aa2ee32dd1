import { claude } from './claude/engine.ts';
import type { Engine } from './contract.ts';
import { demo } from './demo/engine.ts';

/** Every engine, in the order in which one is picked for a job that names none. */
export const engines: readonly Engine[] = [claude, demo];
