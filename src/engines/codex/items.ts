import { diffOf } from '../../lib/text/line-diff.ts';
import type { AgentEvent, Failure, ToolCall, TurnResult } from '../contract.ts';
import { isAboutNoCredit, otherToolCall, shortPath } from '../describe.ts';
import { wordsOf } from '../policy/rules.ts';
import type { FileChange, Item, Turn, TurnError } from './protocol.ts';

/** Undefined for an item that is no tool call. */
export function describeItem(item: Item, cwd: string): ToolCall | undefined {
  switch (item.type) {
    case 'commandExecution':
      return describeCommand(item.command, item.cwd);
    case 'fileChange': {
      const paths = item.changes.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : [path]));
      const diff = item.changes
        .map((change) => (item.changes.length > 1 ? `@@ ${shortPath(change.path, cwd)}\n` : '') + diffOfChange(change))
        .join('\n');
      return {
        name: 'Edit',
        summary: paths.map((path) => shortPath(path, cwd)).join(', '),
        action: { kind: 'edit', paths, diff },
      };
    }
    case 'mcpToolCall':
      return otherToolCall(`mcp__${item.server}__${item.tool}`, '', item.arguments);
    case 'webSearch':
      return { name: 'WebSearch', summary: item.query, action: { kind: 'internal' } };
    case 'subAgentActivity':
      return item.kind === 'started'
        ? { name: 'Agent', summary: item.agentPath, action: { kind: 'internal' } }
        : undefined;
    default:
      return undefined;
  }
}

/** Codex wraps each command in a login shell. Without that, one rule fits the same command from every engine. */
export function describeCommand(wrapped: string, cwd: string | undefined): ToolCall {
  const [shell = '', flag = '', script, extra] = wordsOf(wrapped) ?? [];
  const isWrapped =
    /^((\/usr(\/local)?|\/opt\/homebrew)?\/bin\/)?(ba|z|da)?sh$/.test(shell) &&
    /^-l?c$/.test(flag) &&
    extra === undefined;
  const command = (isWrapped && script) || wrapped;
  return { name: 'Shell', summary: command, action: { kind: 'command', command, cwd } };
}

export function completionOf(item: Item, cwd: string): AgentEvent | undefined {
  if (item.type === 'agentMessage' || item.type === 'plan')
    return { type: 'message', role: 'assistant', text: item.text };
  if (item.type === 'reasoning')
    return item.summary.length > 0 ? { type: 'thinking', text: item.summary.join('\n') } : undefined;
  if (item.type === 'contextCompaction') return { type: 'compacted' };
  if (!describeItem(item, cwd)) return undefined;
  const status = ({ declined: 'denied', failed: 'error' } as const)[item.status as string] ?? 'ok';
  return { type: 'tool.finished', id: item.id, status, output: outputOf(item) };
}

export function resultOf({ status, error }: Turn, text: string): TurnResult {
  if (status === 'completed') return { outcome: 'succeeded', text };
  if (status === 'interrupted') return { outcome: 'interrupted' };
  return { outcome: 'failed', ...failureOf(error ?? { message: `Codex ended its turn as ${status}.` }) };
}

export function failureOf({ message, codexErrorInfo }: TurnError): Failure {
  const info = JSON.stringify(codexErrorInfo ?? '');
  if (/unauthorized|:401\b/.test(info)) return { cause: 'auth', message };
  if (/SpendLimitExceeded/.test(info) || isAboutNoCredit(message)) return { cause: 'credit', message };
  return { cause: /(usage|rate)LimitExceeded|:429\b/.test(info) ? 'rate_limit' : 'error', message };
}

function diffOfChange({ kind, diff }: FileChange): string {
  // For a file that is added or deleted, `diff` is its content.
  if (kind.type === 'update') return diff.trimEnd();
  return kind.type === 'add' ? diffOf('', diff) : diffOf(diff, '');
}

function outputOf(item: Item): string {
  if (item.type === 'commandExecution') return item.aggregatedOutput ?? '';
  if (item.type !== 'mcpToolCall') return '';
  return item.error?.message ?? item.result?.content.map(({ text = '' }) => text).join('\n') ?? '';
}
