// What a plugin imports as `muxcrew/plugin`.

import type { Capabilities, Engine, ToolCall } from '../contract.ts';
import type { Objection, Policy } from '../policy/types.ts';
import type { Prices } from '../price.ts';

export type * from '../contract.ts';
export type { Action, Objection, Policy } from '../policy/types.ts';
export type { Price, Prices } from '../price.ts';

type Eventually<Value> = Value | Promise<Value>;

export interface Host {
  /** muxcrew's home. */
  home: string;
  /** The project that the plugin came with, or else the one that this call is about. */
  project: string | null;
  /** Its `[plugins.NAME]` table in the home's config. */
  settings: Record<string, unknown>;
  /** A folder of its own, which outlasts reloads. */
  data: string;
  /** Asks in the inbox, for as long as that takes. Not for `beforeToolCall`, which returns `ask` instead. */
  confirm(question: string, details?: string): Promise<boolean>;
  notify(text: string): void;
}

/** An engine in which all but the essentials has a default. Unless `can` says so, it can do none of those things. */
export type PluginEngine = Pick<Engine, 'id' | 'program' | 'command' | 'connect'> &
  Partial<Omit<Engine, 'can' | 'takeOver' | 'modelsByPrice' | 'project' | 'masks' | 'privateFolders'>> & {
    can?: Partial<Capabilities>;
  };

export interface PluginTool {
  description: string;
  /** The JSON Schema of an object. Each call is checked against it. */
  input?: Record<string, unknown>;
  /** Only such a tool is offered to a run that may only read. */
  readOnly?: boolean;
  // biome-ignore lint/suspicious/noExplicitAny: its shape is that of the plugin's own schema.
  run(input: any, host: Host): Eventually<string | { error: string }>;
}

export interface Hooks {
  beforeToolCall?(call: ToolCall & { policy: Policy }, host: Host): Eventually<Objection | undefined>;
  onEvent?(event: { type: string; jobId: string | null; [field: string]: unknown }, host: Host): unknown;
  beforeMerge?(
    merge: { jobId: string; title: string; base: string; commit: string; files: string[] },
    host: Host,
  ): Eventually<{ refuse: string } | undefined>;
}

export interface Loaders {
  /** Each `text` is what its Markdown file would hold. */
  agents?(host: Host): Eventually<{ name: string; text: string }[]>;
  skills?(host: Host): Eventually<{ name: string; text: string }[]>;
  /** For spaces, by a file's extension. `place` is what a passage is cited by, such as "chapter 2". */
  documents?: Record<string, (bytes: Uint8Array, name: string) => Eventually<{ text: string; place?: string }[]>>;
}

export type Theme = Record<string, { colour?: number; bold?: boolean; underline?: boolean; inverse?: boolean }>;

export interface Plugin {
  /** Runs in the daemon each time that the plugin is loaded. */
  setup?(host: Host): unknown;
  engines?: PluginEngine[];
  tools?: Record<string, PluginTool>;
  loaders?: Loaders;
  hooks?: Hooks;
  prices?: Prices;
  /** For the dashboard. Each gives Markdown. */
  panels?: Record<string, (host: Host) => Eventually<string>>;
  commands?: Record<
    string,
    { description: string; run(args: string[], host: Host): Eventually<string | { error: string } | undefined> }
  >;
  themes?: Record<string, Theme>;
}

export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
