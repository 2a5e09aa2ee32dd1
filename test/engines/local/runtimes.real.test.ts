import { createHash } from 'node:crypto';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { provideCli } from '../../support/real-clis.ts';
import { serve, startProgram } from '../../support/servers.ts';
import { SUBJECTS } from '../../support/subjects.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const cli = SUBJECTS.opencode;
const box = useSandbox({ env: cli.offline });
provideCli(box, 'opencode');

const MODELS = { chatty: [false, 128_000], coder: [true, 128_000], tiny: [true, 4096] };

function pass(incoming, response, origin) {
  const { method, headers, url } = incoming;
  incoming.pipe(
    request(origin + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ),
  );
}

async function startModel() {
  const model = await cli.startModel([cli.write('a.txt', 'a'), { text: 'Done.', repeat: true }]);
  onTestFinished(() => model.close());
  return model;
}

async function expectRefusals(project, engine, options) {
  const refusal = async (name) =>
    (await project.muxcrew(['run', 'x', '--engine', engine, '--model', name], options)).stderr;
  expect(await refusal('chatty')).toContain('no tool calling');
  expect(await refusal('tiny')).toContain('context of 4096 tokens');
}

/** A model's file with no weights. */
function ggufWith(context) {
  const number = (value, bytes) => Buffer.from(new Uint32Array([value, 0]).buffer, 0, bytes);
  const text = (value) => [number(value.length, 8), Buffer.from(value)];
  return Buffer.concat([
    ...[Buffer.from('GGUF'), number(3, 4), number(0, 8), number(2, 8)],
    ...[...text('general.architecture'), number(8, 4), ...text('llama')],
    ...[...text('llama.context_length'), number(4, 4), number(context, 4)],
  ]);
}

test("the real Ollama gives a job's model a large context, and its cloud models are labelled and never picked", async () => {
  const ollama = await startProgram(box, 'ollama', (host) => ({
    args: ['serve'],
    env: { OLLAMA_HOST: host, OLLAMA_NO_CLOUD: '1' },
  }));
  const post = (path, body) => fetch(ollama + path, { method: 'POST', body }).then((answer) => answer.text());
  const create = (fields) => post('/api/create', JSON.stringify({ ...fields, stream: false }));
  const model = await startModel();
  const front = await serve((incoming, response) =>
    pass(incoming, response, incoming.url.startsWith('/v1') ? model.url : ollama),
  );
  const [project, options] = [await Project.create(box), { env: { OLLAMA_HOST: front } }];
  const run = (...flags) => project.json(['run', 'x', '--engine', 'ollama', '--wait', ...flags], options);

  await create({ model: 'big:cloud', from: 'big', remote_host: model.url, info: { capabilities: ['tools'] } });
  await expect(run()).rejects.toThrow('no model on this machine');
  expect(await project.json(['tiers', 'ollama'], options)).toMatchObject(Array(3).fill({ model: null }));
  for (const [name, [hasTools, context]] of Object.entries(MODELS)) {
    const digest = `sha256:${createHash('sha256').update(ggufWith(context)).digest('hex')}`;
    await post(`/api/blobs/${digest}`, ggufWith(context));
    await create({
      model: name,
      files: { 'model.gguf': digest },
      template: `${hasTools ? '{{ .Tools }}' : ''}{{ .Prompt }}`,
    });
  }
  await expectRefusals(project, 'ollama', options);
  expect(await run()).toMatchObject({ state: 'review', model: 'coder:latest', spend: { usd: 0 } });
  const served = JSON.parse(await post('/api/show', JSON.stringify({ model: model.requests[0].model })));
  expect([served.details.parent_model, served.parameters]).toEqual([
    'coder:latest',
    expect.stringMatching(/num_ctx +32768/),
  ]);

  const listed = (await project.muxcrew(['models', 'ollama'], options)).stdout;
  expect(listed).toContain(`big:cloud (in the cloud, at ${model.url})`);
  expect(listed).not.toContain('muxcrew-');
  expect((await run('--model', 'big:cloud')).spend.usd).toBeNull();
});

test('LM Studio is given its token, a 401 is named, and a model is loaded with a large context', async () => {
  const model = await startModel();
  const loaded = {};
  const front = await serve(async (incoming, response) => {
    if (incoming.headers.authorization !== 'Bearer dummy') return response.writeHead(401).end('{}');
    if (incoming.url.startsWith('/v1')) return pass(incoming, response, model.url);
    if (incoming.url === '/api/v1/models/load') {
      const { model: id, context_length: size } = await json(incoming);
      loaded[id] = size;
      return response.end(JSON.stringify({ instance_id: id }));
    }
    const data = Object.entries(MODELS).map(([id, [hasTools, most]]) => ({
      id,
      type: 'llm',
      capabilities: hasTools ? ['tool_use'] : [],
      max_context_length: most,
      loaded_context_length: loaded[id],
    }));
    response.end(JSON.stringify({ data }));
  });
  const project = await Project.create(box);
  const withToken = (token) => ({ env: { LMSTUDIO_HOST: front, LM_API_TOKEN: token } });
  const faultWith = async (token) =>
    (await project.json(['engines'], withToken(token))).find(({ id }) => id === 'lmstudio').fault;
  const elsewhere = await project.json(['engines'], { env: { LMSTUDIO_HOST: '127.0.0.1:9' } });
  expect(elsewhere.find(({ id }) => id === 'lmstudio').fault).toContain('no server answers at http://127.0.0.1:9');
  expect(await faultWith()).toMatch(/401: it needs a token.*LM_API_TOKEN/);
  expect(await faultWith('wrong')).toContain('401: it refuses the token');
  await expectRefusals(project, 'lmstudio', withToken('dummy'));
  const job = await project.json(['run', 'x', '--engine', 'lmstudio', '--wait'], withToken('dummy'));
  expect([job.state, job.spend.usd, model.requests[0].model, loaded]).toEqual([
    'review',
    0,
    'coder',
    { coder: 32_768 },
  ]);
});
