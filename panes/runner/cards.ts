import { type Card, card, type Option, RUN_COMMAND } from '../../src/core/decisions/card.ts';
import type { Grant } from '../../src/core/runs/protocol.ts';
import type { ToolCall } from '../../src/engines/contract.ts';
import type { Judgement } from '../../src/engines/policy/types.ts';

export const GRANT_SCOPES: Record<string, Grant['scope']> = { 'allow-job': 'job', 'allow-project': 'project' };

export function permissionCard(
  { name, summary, action }: ToolCall,
  { guard, rule }: Judgement & { verdict: 'ask' },
  canEdit: boolean,
): Card {
  const what = { command: 'this command', pattern: 'this command', edits: 'edits', tool: name }[rule?.type ?? 'tool'];
  const always: Option[] = [
    { id: 'allow-job', label: `Always allow ${what} in this job`, key: 'a' },
    { id: 'allow-project', label: `Always allow ${what} in this project`, key: 'p' },
  ];
  const options: Option[] = [
    { id: 'allow', label: 'Allow', key: 'y', role: 'approve' },
    ...(rule ? always : []),
    { id: 'deny', label: 'Deny', key: 'n', role: 'deny' },
  ];
  const ask = (title: string, body: string, editable: string | null = null) =>
    card({ kind: 'permission', title: guard ? `${title} Careful: ${guard}.` : title, body, options, editable });

  if (action.kind === 'command') return ask(RUN_COMMAND, action.command, canEdit ? action.command : null);
  if (action.kind === 'edit') return ask(`Edit ${summary}?`, `@@ ${action.paths.join(', ')}\n${action.diff}`);
  if (action.kind === 'read') return ask('Read this?', action.paths.join('\n'));
  return ask(`Use ${name}?`, action.kind === 'other' ? action.details : summary);
}
