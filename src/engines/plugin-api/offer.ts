import { z } from 'zod';
import type { Plugin } from './api.ts';
import type { Offer } from './protocol.ts';

// By name, since an instance of a class does not list its methods.
const HOOKS = ['beforeToolCall', 'onEvent', 'beforeMerge'] as const;
const ASKED_OF_AN_ENGINE = ['probe', 'models', 'chooseModel', 'conversations', 'copyConversation'] as const;

const code = z.custom((value) => typeof value === 'function', 'give a function');
const named = <Value extends z.ZodType>(value: Value, pattern = /^[a-z][a-z\d_-]{0,29}$/) =>
  z.record(z.string().regex(pattern), value);
const usd = z.number().min(0);
const look = z
  .strictObject({ colour: z.int().min(0).max(255), bold: z.boolean(), underline: z.boolean(), inverse: z.boolean() })
  .partial();

// Strict, since a misspelt hook would otherwise be a guard that never runs.
const shape = z
  .strictObject({
    setup: code,
    engines: z.array(
      z.looseObject({
        id: z.string().regex(/^[a-z][a-z\d-]*$/),
        program: z.string().min(1),
        command: code,
        connect: code,
      }),
    ),
    tools: named(
      z.strictObject({
        description: z.string(),
        input: z.looseObject({ type: z.literal('object') }).optional(),
        readOnly: z.boolean().optional(),
        run: code,
      }),
    ),
    loaders: z.strictObject({ agents: code, skills: code, documents: named(code, /^[a-z\d]+$/) }).partial(),
    hooks: z.strictObject({ beforeToolCall: code, onEvent: code, beforeMerge: code }).partial(),
    prices: z.record(
      z.string(),
      z.strictObject({ input: usd, output: usd, cache_read: usd.optional(), cache_write: usd.optional() }),
    ),
    panels: z.record(z.string(), code),
    commands: named(z.strictObject({ description: z.string(), run: code })),
    themes: named(z.record(z.string(), look)),
  })
  .partial();

export function offerOf(plugin: Plugin): Offer {
  const faults = shape
    .safeParse(plugin)
    .error?.issues.map(({ path, message }) => `${path.join('.') || 'its export'}: ${message}`);
  if (faults) throw new Error(faults.join('; '));
  const { engines = [], tools = {}, commands = {}, hooks = {}, loaders = {} } = plugin;
  for (const { input } of Object.values(tools)) if (input) z.fromJSONSchema(input);
  const offer = {
    engines: engines.map((engine) => ({ ...engine, methods: ASKED_OF_AN_ENGINE.filter((name) => engine[name]) })),
    commands: Object.fromEntries(Object.entries(commands).map(([name, { description }]) => [name, description])),
    panels: Object.keys(plugin.panels ?? {}),
    hooks: HOOKS.filter((name) => hooks[name]),
    libraryKinds: (['agents', 'skills'] as const).filter((kind) => loaders[kind]),
    documents: Object.keys(loaders.documents ?? {}),
    hasSetup: plugin.setup !== undefined,
    tools,
    prices: plugin.prices ?? {},
    themes: plugin.themes ?? {},
  };
  return JSON.parse(JSON.stringify(offer));
}
