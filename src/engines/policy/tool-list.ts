import { resolve } from 'node:path';
import { isAllowedCommand } from './rules.ts';
import { parseShell } from './shell.ts';
import type { Action, Policy, Rule } from './types.ts';

/** The name of muxcrew's own MCP server. */
export const OWN_SERVER = 'muxcrew';

/** Engines name their tools differently, so any name of a kind stands for the whole kind. */
const KINDS: Record<string, string[]> = {
  read: ['read', 'grep', 'glob', 'ls', 'notebookread'],
  edit: ['edit', 'write', 'multiedit', 'notebookedit'],
  command: ['bash', 'shell'],
};

export function isOwnTool(action: Action): boolean {
  return action.kind === 'other' && namesTool(`mcp__${OWN_SERVER}`, action.tool);
}

/** Whether an entry of a list names this tool, or the server that has it. */
export function namesTool(entry: string, called: string): boolean {
  const tool = called.toLowerCase();
  const [first, server, name] = entry.toLowerCase().replace(/__\*$/, '').split('__');
  if (first !== 'mcp') return entry === '*' || entry.toLowerCase() === tool;
  if (server === undefined) return tool.startsWith('mcp_');
  // Some CLIs join a server's name and its tool's with one underscore, so that neither's end can be told.
  const prefix = tool.includes('__') ? `mcp__${server}__` : `${tool.startsWith('mcp_') ? 'mcp_' : ''}${server}_`;
  return name === undefined ? tool.startsWith(prefix) : tool === prefix + name;
}

/** Whether an agent's lists let it make this call at all. */
export function isListed(action: Action, policy: Policy): boolean {
  const { tools, deniedTools = [] } = policy;
  if (action.kind === 'internal') return true;
  const covers = (kind: string) => (entry: string) =>
    action.kind === 'other'
      ? namesTool(entry, action.tool)
      : entry === '*' || KINDS[kind]?.includes(entry.toLowerCase());
  // What follows a name in brackets narrows it. Where we cannot follow that, the stricter reading holds.
  if (deniedTools.map((entry) => entry.replace(/\(.*/s, '')).some(covers(action.kind))) return false;
  // A command can read whatever the tools for reading can.
  if (action.kind === 'command' && deniedTools.some(covers('read'))) return false;
  if (!tools || tools.some(covers(action.kind))) return true;
  if (action.kind !== 'command') return false;

  // Some CLIs read through the shell, so a list that can read has the commands that plainly only do that.
  const line = parseShell(action.command);
  const rules = tools.flatMap(toPattern);
  const narrowed: Policy = {
    ...policy,
    mode: tools.some(covers('read')) ? 'auto-edit' : 'reviewed',
    rules,
    others: policy.others?.map((one) => ({ ...one, rules })),
  };
  return !!line && isAllowedCommand(action.command, line, resolve(policy.root, action.cwd ?? ''), narrowed);
}

function toPattern(entry: string): Rule[] {
  const [, command] = /^(?:bash|shell)\((.+)\)$/is.exec(entry) ?? [];
  return command ? [{ type: 'pattern', pattern: command.replace(/:\*$/, ' *') }] : [];
}
