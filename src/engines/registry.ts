import { customEngine } from './acp/custom.ts';
import { claude } from './claude/engine.ts';
import { codex } from './codex/engine.ts';
import type { Engine } from './contract.ts';
import { demo } from './demo/engine.ts';
import { gemini } from './gemini/engine.ts';
import { lmstudio } from './local/lmstudio.ts';
import { ollama } from './local/ollama.ts';
import { opencode } from './opencode/engine.ts';

/** In the order in which one is picked for a job that names none. */
export const builtInEngines: readonly Engine[] = [claude, codex, opencode, gemini, ollama, lmstudio, demo];

/** Agents that speak the Agent Client Protocol, as config names them. */
export type CustomEngines = Record<string, { command: string[] }>;

export function allEngines(custom: CustomEngines = {}): Engine[] {
  return [...builtInEngines, ...Object.entries(custom).map(([id, { command }]) => customEngine(id, command))];
}
