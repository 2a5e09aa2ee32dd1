import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { diffOf } from '../../lib/text/line-diff.ts';
import type { AgentEvent, ToolCall } from '../contract.ts';
import { shortPath } from '../describe.ts';
import { toolCalledEvent } from '../events.ts';
import { AGENTS_SERVER, type Dialect } from './dialect.ts';

/** The transcript's names for muxcrew's own tools. */
export const AGENT_TOOLS = { start: 'Agent', wait: 'WaitForAgents' };

interface Tracked extends ToolCallUpdate {
  /** Its first title, which is the tool's name where a later one is its argument. */
  tool: string;
  hasInput: boolean;
  isAnnounced: boolean;
  wasDenied: boolean;
}

/** Puts a tool call together from the pieces in which an agent tells of it. */
export class Calls {
  private readonly byId = new Map<string, Tracked>();
  private readonly cwd: string;
  private readonly dialect: Dialect;

  constructor(cwd: string, dialect: Dialect) {
    this.cwd = cwd;
    this.dialect = dialect;
  }

  merge(update: ToolCallUpdate): Tracked {
    const fresh = {
      toolCallId: update.toolCallId,
      tool: update.title ?? 'tool',
      hasInput: false,
      isAnnounced: false,
      wasDenied: false,
    };
    const call: Tracked = this.byId.get(update.toolCallId) ?? fresh;
    const rawInput = { ...(call.rawInput as object), ...(update.rawInput as object) };
    const given = Object.entries(update).filter(
      ([, value]) => value !== null && value !== undefined && !(Array.isArray(value) && value.length === 0),
    );
    Object.assign(call, Object.fromEntries(given), {
      rawInput,
      hasInput: call.hasInput || update.status === 'in_progress',
    });
    this.byId.set(call.toolCallId, call);
    return call;
  }

  /** What an update adds to the transcript. */
  follow(update: ToolCallUpdate): AgentEvent[] {
    const isOver = update.status === 'completed' || update.status === 'failed';
    // The last update's content is the result, which must not be taken for what was asked.
    const call = this.merge(isOver ? { ...update, content: undefined } : update);
    // An edit's diff comes with its request for permission, so its announcement waits for that.
    if (!isOver) return update.status === 'in_progress' && call.kind !== 'edit' ? this.announce(call) : [];
    this.byId.delete(call.toolCallId);
    const failure = call.wasDenied ? 'denied' : 'error';
    const output = (update.content ?? [])
      .flatMap((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : []))
      .join('\n');
    return [
      ...this.announce(call),
      { type: 'tool.finished', id: call.toolCallId, status: update.status === 'failed' ? failure : 'ok', output },
    ];
  }

  announce(call: Tracked): AgentEvent[] {
    if (call.isAnnounced) return [];
    call.isAnnounced = true;
    const described = this.describe(call);
    return [toolCalledEvent(call.toolCallId, described, { ...described.action, ...(call.rawInput as object) })];
  }

  describe(call: Tracked): ToolCall {
    const input = call.rawInput as Record<string, unknown>;
    const field = (...keys: string[]) => keys.map((key) => input[key]).find((value) => typeof value === 'string');
    const diffs = (call.content ?? []).filter((part) => part.type === 'diff');
    const located = [...diffs, ...(call.locations ?? [])].map(({ path }) => path);
    const named = field('filePath', 'file_path', 'path');
    const paths = [...new Set(located.length > 0 ? located : named ? [named] : [])];
    const summary = paths.map((path) => shortPath(path, this.cwd)).join(', ');

    const shell =
      call.kind === 'execute'
        ? (this.dialect.commandOf?.(call) ?? { command: field('command'), cwd: field('workdir', 'cwd') })
        : undefined;
    if (shell?.command)
      return {
        name: 'Shell',
        summary: shell.command,
        action: { kind: 'command', command: shell.command, cwd: shell.cwd },
      };
    if (call.kind === 'edit' || call.kind === 'delete' || call.kind === 'move') {
      const diff =
        diffs.map(({ oldText, newText }) => diffOf(oldText ?? '', newText)).join('\n@@\n') ||
        field('diff', 'patchText');
      return { name: 'Edit', summary, action: { kind: 'edit', paths, diff: diff ?? JSON.stringify(input, null, 2) } };
    }
    if (call.kind === 'read') return { name: 'Read', summary, action: { kind: 'read', paths } };
    if (call.kind === 'search')
      return {
        name: 'Search',
        summary: field('pattern') ?? call.title ?? '',
        action: { kind: 'read', paths, filter: field('include') ?? '' },
      };
    const name = call.kind === 'fetch' ? 'WebFetch' : (this.dialect.toolOf?.(call) ?? call.tool).replace(/\(.*/s, '');
    const [, own] =
      Object.entries(AGENT_TOOLS).find(([tool]) => name.replace(/^mcp_/, '') === `${AGENTS_SERVER}_${tool}`) ?? [];
    if (own && this.dialect.hasSubAgents)
      return { name: own, summary: field('agent') ?? '', action: { kind: 'internal' } };
    if (call.kind === 'think') return { name, summary: '', action: { kind: 'internal' } };
    const details = [call.title, Object.keys(input).length > 0 && JSON.stringify(input, null, 2)]
      .filter(Boolean)
      .join('\n');
    return { name, summary: field('url', 'query') ?? '', action: { kind: 'other', tool: name, details } };
  }
}
