import { localEngine } from './runtime.ts';

const LOAD_MS = 300_000;

interface Listed {
  id: string;
  type?: string;
  capabilities?: string[];
  loaded_context_length?: number;
  max_context_length?: number;
}

export const lmstudio = localEngine({
  id: 'lmstudio',
  name: 'LM Studio',
  program: 'lms',
  hostVariable: 'LMSTUDIO_HOST',
  port: 1234,
  tokenVariable: 'LM_API_TOKEN',
  installHint: 'Get it from lmstudio.ai.',
  startHint: 'Run: lms server start',
  downloadHint: 'Run: lms get MODEL',
  contextHint: 'Choose another model, or run: lms load MODEL --context-length 32768',

  async list(call) {
    const { data } = await call<{ data: Listed[] }>('/api/v0/models');
    return data
      .filter(({ type }) => type !== 'embeddings')
      .map(({ id, capabilities, loaded_context_length, max_context_length }) => ({
        id,
        callsTools: capabilities?.includes('tool_use'),
        context: loaded_context_length ?? max_context_length,
        isReady: loaded_context_length !== undefined,
      }));
  },

  // A model that a request loads gets the default context, and not the largest.
  async withContext(call, model, tokens) {
    const load = { model, context_length: tokens };
    const { instance_id: id } = await call<{ instance_id?: string }>('/api/v1/models/load', load, LOAD_MS);
    if (!id) throw new Error('LM Studio did not load it, as happens before version 0.4.');
    return id;
  },
});
