import { card, type Option, RUN_COMMAND } from '../../src/core/decisions/card.ts';
import type { Grant } from '../../src/core/runs/protocol.ts';
import type { ToolCall } from '../../src/engines/contract.ts';
import type { Judgement, Rule } from '../../src/engines/policy/types.ts';
import type { Request } from './open-requests.ts';

const OUTSIDE = 'runs outside the sandbox: as you, with your keys, your files and the whole network';

interface Always {
  /** The start of the options' ids. */
  id: string;
  what: string;
  keys: [job: string, project: string];
  rule: Rule;
  /** An answer for the project would be stored for the job's own, and this is about another. */
  isJobOnly?: boolean;
}

function request(title: string, body: string, always: Always[] = [], editable: string | null = null): Request {
  const offers = always.flatMap(({ id, what, keys, rule, isJobOnly }) =>
    (['job', 'project'] as const).slice(0, isJobOnly ? 1 : 2).map((scope, at): [Option, Grant] => [
      { id: `${id}-${scope}`, label: `Always allow ${what} in this ${scope}`, key: keys[at] },
      { scope, rule },
    ]),
  );
  const options: Option[] = [
    { id: 'allow', label: 'Allow', key: 'y', role: 'approve' },
    ...offers.map(([option]) => option),
    { id: 'deny', label: 'Deny', key: 'n', role: 'deny' },
  ];
  const grants = Object.fromEntries(offers.map(([{ id }, grant]) => [id, grant]));
  return { card: card({ kind: 'permission', title, body, options, editable }), grants };
}

export function permissionRequest(
  { name, summary, action }: ToolCall,
  { guard, rule, prefix, leaves, isBeside: isJobOnly }: Judgement & { verdict: 'ask' },
  canEdit: boolean,
): Request {
  const what = action.kind === 'command' ? 'this command' : action.kind === 'edit' ? 'edits' : name;
  const always: Always[] = rule ? [{ id: 'allow', what, keys: ['a', 'p'], rule, isJobOnly }] : [];
  if (prefix)
    always.push({
      id: 'allow-prefix',
      what: `${prefix} …`,
      keys: ['A', 'P'],
      rule: { type: 'pattern', pattern: `${prefix} *` },
      isJobOnly,
    });
  const warning = [guard && ` Careful: ${guard}.`, leaves && ` That part ${OUTSIDE}.`].filter(Boolean).join('');
  const ask = (title: string, body: string, editable?: string) => request(title + warning, body, always, editable);

  if (action.kind === 'command') return ask(RUN_COMMAND, action.command, canEdit ? action.command : undefined);
  if (action.kind === 'edit') return ask(`Edit ${summary}?`, `@@ ${action.paths.join(', ')}\n${action.diff}`);
  if (action.kind === 'read') return ask('Read this?', action.paths.join('\n'));
  return ask(`Use ${name}?`, action.kind === 'other' ? action.details : summary);
}

export const outsideRequest = (command: string) => request(`${RUN_COMMAND} It ${OUTSIDE}.`, command);

/** `running` are the commands that may want it. */
export function hostRequest(host: string, running: string[]): Request {
  const port = /^localhost:(\d+)$/.exec(host)?.[1];
  const title = port ? `Allow port ${port} of this machine?` : `Allow this host? ${host}`;
  const risk = port ? 'can use that service as you can' : 'can send it anything that they can read';
  const body = [host, `Commands in the sandbox ${risk}. "Allow" holds until the present command ends.`, ...running];
  const always: Always = {
    id: 'allow',
    what: port ? 'this port' : 'this host',
    keys: ['a', 'p'],
    rule: { type: 'host', host },
  };
  return request(title, body.join('\n'), [always]);
}
