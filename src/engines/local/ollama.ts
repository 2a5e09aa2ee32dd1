import { localEngine } from './runtime.ts';

interface Details {
  capabilities?: string[];
  parameters?: string;
  model_info?: Record<string, unknown>;
}

export const ollama = localEngine({
  id: 'ollama',
  name: 'Ollama',
  program: 'ollama',
  hostVariable: 'OLLAMA_HOST',
  port: 11434,
  installHint: 'Get it from ollama.com.',
  startHint: 'Run: ollama serve',
  downloadHint: 'Run: ollama pull MODEL',
  contextHint: 'Choose another model, or start the server with OLLAMA_CONTEXT_LENGTH=32768.',

  async list(get) {
    const [{ models }, loaded] = await Promise.all([
      get<{ models: { name: string }[] }>('/api/tags'),
      get<{ models: { name: string; context_length?: number }[] }>('/api/ps').catch(() => ({ models: [] })),
    ]);
    return Promise.all(
      models.map(async ({ name }) => {
        const details = await get<Details>('/api/show', { model: name }).catch((): Details => ({}));
        const { capabilities, parameters = '', model_info: info = {} } = details;
        const most = Object.entries(info).find(([key]) => key.endsWith('.context_length'))?.[1];
        // What it is loaded with counts, then what its Modelfile sets, then what it could take.
        const context =
          loaded.models.find((one) => one.name === name)?.context_length ??
          /^num_ctx\s+(\d+)/m.exec(parameters)?.[1] ??
          most;
        return { id: name, callsTools: capabilities?.includes('tools'), context: Number(context) || undefined };
      }),
    );
  },
});
