import { diffOf } from '../../lib/text/line-diff.ts';
import type { ToolCall } from '../contract.ts';
import { diffOfWrite, otherToolCall, shortPath } from '../describe.ts';
import type { ToolInput } from './protocol.ts';

/** Whatever a sub-agent or a skill goes on to do is asked for call by call. */
const INTERNAL = new Set([
  'Agent',
  'Task',
  'Skill',
  'ToolSearch',
  'TodoWrite',
  'TaskCreate',
  'TaskUpdate',
  'TaskList',
  'TaskGet',
  'TaskOutput',
  'TaskStop',
  'ListAgents',
  'CronList',
  'ReportFindings',
  'StructuredOutput',
  'AskUserQuestion',
]);

/** What a Claude Code tool call would do. A tool that we do not know is asked about, with its whole input. */
export function describeTool(name: string, input: ToolInput, cwd: string): ToolCall {
  const field = (key: string) => (typeof input[key] === 'string' ? input[key] : '');
  const path = field('file_path') || field('notebook_path') || field('path');
  const edit = (diff: string): ToolCall => ({
    name,
    summary: shortPath(path, cwd),
    action: { kind: 'edit', paths: path ? [path] : [], diff },
  });

  if ((name === 'Bash' || name === 'Monitor') && field('command')) {
    return { name, summary: field('command'), action: { kind: 'command', command: field('command') } };
  }
  if (name === 'Write') return edit(diffOfWrite(path, cwd, field('content')));
  if (name === 'NotebookEdit')
    return edit(`@@ ${field('edit_mode') || 'replace'} cell ${field('cell_id')}\n${diffOf('', field('new_source'))}`);
  if (name === 'Edit') {
    const change = diffOf(`${field('old_string')}\n`, `${field('new_string')}\n`);
    return edit(input.replace_all ? `@@ every occurrence\n${change}` : change);
  }
  if (name === 'Read') return { name, summary: shortPath(path, cwd), action: { kind: 'read', paths: [path] } };
  if (name === 'Grep' || name === 'Glob') {
    // A glob can name another folder all by itself.
    const paths = name === 'Glob' ? [path, field('pattern')] : [path];
    const action = { kind: 'read' as const, paths, filter: name === 'Grep' ? field('glob') : undefined };
    return { name, summary: `${field('pattern')} ${shortPath(path, cwd)}`.trim(), action };
  }
  const summary = field('url') || field('query') || field('description') || field('skill');
  // An isolated sub-agent makes a worktree and a branch of its own.
  if (INTERNAL.has(name) && !input.isolation) return { name, summary, action: { kind: 'internal' } };
  return otherToolCall(name, summary, input);
}
