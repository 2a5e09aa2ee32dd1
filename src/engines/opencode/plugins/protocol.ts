// What the two halves say to each other, as lines of JSON: the bridge in OpenCode, and the host in the sandbox.

/** Starts each of the host's lines, since a plugin's commands may print too. */
export const MARK = 'muxcrew-plugin-host ';

export type Table = Record<string, unknown>;

/** The others would hand a plugin the model's key, or let it change OpenCode's settings or answer a request. */
export const HOOKS = [
  'event',
  'shell.env',
  'tool.execute.before',
  'tool.execute.after',
  'experimental.chat.system.transform',
  'experimental.session.compacting',
];

export interface Requests {
  /** `plugins` has the trusted text of each file, and `true` for a package. */
  load(plugins: Table, context: { directory: string }): Promise<{ hooks: string[]; tools: Record<string, ToolSchema> }>;
  /** Gives `output` as the plugins have left it. */
  hook(name: string, input: Table, output: Table | null): Promise<Table | null>;
  tool(name: string, args: Table, context: Table): Promise<string>;
}

export interface ToolSchema {
  description: string;
  jsonSchema: object;
}

export type Answer = { id: number; result?: unknown; error?: string } | { warning: string };
