import { Refusal } from '../../lib/refusal.ts';
import { isOlder } from '../../lib/text/quantities.ts';
import { localEngine } from './runtime.ts';
import { type Call, type LocalModel, SMALLEST_CONTEXT } from './server.ts';

/** Before this, it does not tell which models call tools. A build from source calls itself 0.0.0. */
const OLDEST = '0.6.4';
/** Ends the name of each copy that muxcrew makes. */
const COPY = /-muxcrew-\d+$/;

interface Listed {
  name: string;
  remote_host?: string;
}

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
  contextVariable: 'OLLAMA_CONTEXT_LENGTH',
  installHint: 'Get it from ollama.com.',
  startHint: 'Run: ollama serve',
  downloadHint: 'Run: ollama pull MODEL',
  contextHint: 'Choose another model.',

  async list(call) {
    const { version } = await call<{ version: string }>('/api/version');
    if (version !== '0.0.0' && isOlder(version, OLDEST))
      throw new Refusal(
        'unavailable',
        `Ollama ${version} does not tell what its models can do. Get ${OLDEST} or later from ollama.com.`,
      );
    const { models } = await call<{ models: Listed[] }>('/api/tags');
    return Promise.all(models.filter(({ name }) => !COPY.test(name)).map((one) => describe(call, one)));
  },

  // A request in OpenAI's format cannot ask for a context, and gets the server's default, which is often 4,096.
  async withContext(call, id, tokens) {
    const model = `${id}-muxcrew-${tokens}`;
    await call('/api/create', { model, from: id, parameters: { num_ctx: tokens }, stream: false }, 60_000);
    return model;
  },
});

async function describe(call: Call, { name: id, remote_host: host }: Listed): Promise<LocalModel> {
  if (host || /[:-]cloud$/.test(id)) return { id, remoteHost: host ?? 'https://ollama.com' };
  // One that it cannot read, it cannot run.
  const details = await call<Details>('/api/show', { model: id }).catch((): Details => ({}));
  const { capabilities = [], parameters = '', model_info: info = {} } = details;
  const context = Number(Object.entries(info).find(([key]) => key.endsWith('.context_length'))?.[1]) || undefined;
  const own = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]);
  const isReady = own >= SMALLEST_CONTEXT;
  return {
    id,
    callsTools: capabilities.includes('tools'),
    isReady,
    context: isReady ? Math.min(own, context ?? own) : context,
  };
}
