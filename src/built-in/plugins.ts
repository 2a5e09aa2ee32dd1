import { customEngine } from '../engines/acp/custom.ts';
import { claude } from '../engines/claude/engine.ts';
import { codex } from '../engines/codex/engine.ts';
import { demo } from '../engines/demo/engine.ts';
import { gemini } from '../engines/gemini/engine.ts';
import { lmstudio } from '../engines/local/lmstudio.ts';
import { ollama } from '../engines/local/ollama.ts';
import { opencode } from '../engines/opencode/engine.ts';
import { definePlugin, type Plugin } from '../plugins/api.ts';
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
