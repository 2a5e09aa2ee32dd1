// A plugin's thread. Whatever the plugin does in here, its owner can end it.
import { mkdirSync } from 'node:fs';
import { type MessagePort, workerData } from 'node:worker_threads';
import { messageOf } from '../../lib/refusal.ts';
import type { Host, Plugin } from './api.ts';
import { withDefaults } from './engine-defaults.ts';
import { loadPlugin } from './load.ts';
import type { FromPlugin, PluginRef, ToPlugin } from './protocol.ts';

// A port of our own, since a library in the plugin may take the thread's for its own.
const { entry, home, project: own, settings, data, port }: PluginRef & { port: MessagePort } = workerData;
const send = (message: FromPlugin) => port.postMessage(message);
const questions: ((isYes: boolean) => void)[] = [];
let loading: Promise<Plugin> | undefined;
mkdirSync(data, { recursive: true, mode: 0o700 });

const hostFor = (forCall: number, project: string | undefined): Host => ({
  home,
  settings,
  data,
  project: own ?? project ?? null,
  notify: (text) => send({ notify: String(text) }),
  confirm: (question, details = '') =>
    new Promise((answer) =>
      send({ confirm: questions.push(answer) - 1, forCall, question: String(question), details: String(details) }),
    ),
});

async function perform({ id, path, args, project }: Extract<ToPlugin, { id: number }>): Promise<unknown> {
  loading ??= loadPlugin(entry);
  const plugin = await loading;
  if (path.length === 0) return (await import('./offer.ts')).offerOf(plugin);
  const owner = path.slice(0, -1).reduce((part, key) => Reflect.get(part, key), plugin as object);
  const method = Reflect.get(owner, path.at(-1) ?? '').bind(owner);
  if (path[0] !== 'engines') return method(...args, hostFor(id, project));
  // A `Cli` cannot cross between threads, so it is made here from its environment.
  const [env, ...rest] = args;
  return (await import('../probe.ts')).useCli(withDefaults(owner as never), env as never, (cli) =>
    method(cli, ...rest),
  );
}

port.on('message', (message: ToPlugin) => {
  if ('confirmed' in message) return questions[message.confirmed]?.(message.isYes);
  const { id, path } = message;
  const isIgnored = path[0] === 'setup' || path[1] === 'onEvent';
  perform(message)
    .then((result) => send({ id, result: isIgnored ? undefined : result }))
    .catch((error) => send({ id, error: messageOf(error) }));
});
