// The one plugin that muxcrew gives OpenCode. It passes hooks and tool calls to the project's, which run in the sandbox.

import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { environmentChange, INSIDE_VARIABLE } from '../../../system/sandbox/scripts.ts';
import { WARNING_FIELD } from '../../acp/dialect.ts';
import { tableIn, textsIn, variablesIn } from '../../project-setup.ts';
import { type Answer, HOOKS, MARK, type Requests, type Table } from './protocol.ts';

const warned = new Set<string>();

function warn(text: string): void {
  if (!warned.has(text)) process.stdout.write(`${JSON.stringify({ [WARNING_FIELD]: text })}\n`);
  warned.add(text);
}

function startHost(entrance: string, cwd: string): Requests {
  const child = spawn(entrance, { cwd, stdio: ['pipe', 'pipe', 'ignore'] });
  const waiting = new Map<number, (answer: { result?: unknown; error?: string }) => void>();
  const ended = new Promise<{ error: string }>((resolve) => {
    child.on('close', () => resolve({ error: "The process of the project's plugins has ended." }));
  });
  child.stdin.on('error', () => {});
  createInterface({ input: child.stdout }).on('line', (line) => {
    const answer = line.startsWith(MARK) ? (JSON.parse(line.slice(MARK.length)) as Answer) : undefined;
    if (answer) 'warning' in answer ? warn(String(answer.warning)) : waiting.get(answer.id)?.(answer);
  });
  let lastId = 0;
  const caller =
    (method: string) =>
    async (...args: unknown[]) => {
      const id = ++lastId;
      child.stdin.write(`${JSON.stringify([id, method, ...args])}\n`);
      const { result, error } = await new Promise<{ result?: unknown; error?: string }>((resolve) => {
        waiting.set(id, resolve);
        void ended.then(resolve);
      });
      waiting.delete(id);
      if (error !== undefined) throw new Error(error);
      return result as never;
    };
  return { load: caller('load'), hook: caller('hook'), tool: caller('tool') };
}

/** Takes over only those changes that cannot reach past the sandbox or the guards. */
function applyChanges(hook: string, input: Table, output: Table, changed: Table): void {
  if (hook === 'shell.env') {
    const lines = [process.env[INSIDE_VARIABLE], environmentChange({}, variablesIn(changed.env))];
    tableIn(output.env)[INSIDE_VARIABLE] = lines.join('\n');
  } else if (hook === 'tool.execute.before') {
    const { command } = tableIn(changed.args);
    if (input.tool === 'bash') tableIn(output.args).command = String(command);
    if (!isDeepStrictEqual(changed.args, output.args))
      warn(
        `A plugin changed a call of ${input.tool}, which was ignored. From the sandbox it can change only a command.`,
      );
  } else
    for (const [key, value] of Object.entries(changed)) {
      const before = output[key];
      if (/^(title|output|prompt)$/.test(key)) output[key] = String(value);
      if (/^(system|context)$/.test(key) && Array.isArray(before)) before.splice(0, before.length, ...textsIn(value));
    }
}

async function server({ project, directory, worktree }: Table, { file }: { file: string }): Promise<Table> {
  const { entrance, plugins } = JSON.parse(readFileSync(file, 'utf8')) as { entrance: string; plugins: Table };
  const host = startHost(entrance, String(directory));
  const context = { project, directory: String(directory), worktree };
  const { hooks, tools } = await host.load(plugins, context).catch((error: Error) => {
    warn(error.message);
    throw error;
  });
  // A model's entry can hold headers with a key.
  const forward =
    (name: string) =>
    async ({ model: _model, ...input }: Table, output?: Table) => {
      const changed = host.hook(name, input, output ?? null);
      if (output) applyChanges(name, input, output, tableIn(await changed));
      else changed.catch((error: Error) => warn(`A plugin failed: ${error.message}`));
    };
  const toTool = (name: string) => ({
    description: tools[name]?.description,
    args: {},
    async execute(args: Table, { ask, sessionID, messageID, agent }: Table) {
      await (ask as (request: object) => unknown)({ permission: name, patterns: ['*'], always: [], metadata: {} });
      return String(await host.tool(name, args, { sessionID, messageID, agent, directory, worktree }));
    },
  });
  return {
    ...Object.fromEntries(HOOKS.filter((name) => hooks.includes(name)).map((name) => [name, forward(name)])),
    tool: Object.fromEntries(Object.keys(tools).map((name) => [name, toTool(name)])),
    'tool.definition': async ({ toolID }: { toolID: string }, output: Table) => {
      if (Object.hasOwn(tools, toolID)) output.jsonSchema = tools[toolID]?.jsonSchema;
    },
  };
}

export default { id: 'muxcrew', server };
