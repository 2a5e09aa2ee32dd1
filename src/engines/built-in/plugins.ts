import { customEngine } from '../acp/custom.ts';
import { claude } from '../claude/engine.ts';
import { codex } from '../codex/engine.ts';
import { demo } from '../demo/engine.ts';
import { gemini } from '../gemini/engine.ts';
import { lmstudio } from '../local/lmstudio.ts';
import { ollama } from '../local/ollama.ts';
import { opencode } from '../opencode/engine.ts';
import { definePlugin, type Plugin } from '../plugin-api/api.ts';
import { guards } from './guards.ts';
import { prices } from './prices.ts';

export const builtIns: Plugin[] = [
  definePlugin({ engines: [claude, codex, opencode, gemini, ollama, lmstudio, demo] }),
  guards,
  prices,
];

/** Agents that speak the Agent Client Protocol, as config names them. */
export type CustomEngines = Record<string, { command: string[] }>;

export function enginesOfConfig(custom: CustomEngines = {}): Plugin {
  return definePlugin({ engines: Object.entries(custom).map(([id, { command }]) => customEngine(id, command)) });
}
