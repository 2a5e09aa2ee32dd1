import { localEngine } from './runtime.ts';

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
  installHint: 'Get it from lmstudio.ai.',
  startHint: 'Run: lms server start',
  downloadHint: 'Run: lms get MODEL',
  contextHint: 'Choose another model, or run: lms load MODEL --context-length 32768',

  async list(get) {
    const { data } = await get<{ data: Listed[] }>('/api/v0/models');
    return data
      .filter(({ type }) => type !== 'embeddings')
      .map(({ id, capabilities, loaded_context_length, max_context_length }) => ({
        id,
        callsTools: capabilities?.includes('tool_use'),
        context: loaded_context_length ?? max_context_length,
      }));
  },
});
