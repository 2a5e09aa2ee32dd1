// What both new-job forms offer under "Start from" and "Merge into".
import { Refusal } from '../../lib/refusal.ts';
import type { Client, Input } from './client.ts';

type NewJob = Input<'jobs.create'>;

export interface Option {
  value: string;
  label: string;
  note?: string;
}

export interface Picker {
  title: string;
  /** What to say if it has no option. */
  none: string;
  list(call: Client['call'], where: { folder: string; engine?: string; env?: NewJob['env'] }): Promise<Option[]>;
}

export interface Start {
  name: string;
  /** The input of `jobs.create` that it sets: to the option that is picked, or to true if there is no picker. */
  input: keyof NewJob;
  picker?: Picker;
  /** What the form's text is then, if it is no brief. */
  asks?: string;
  /** For an input that is not text. */
  read?(picked: string): unknown;
}

export const STARTS: Start[] = [
  {
    name: 'a branch',
    input: 'from',
    picker: {
      title: 'Branch to continue',
      none: 'The project has no other branch.',
      list: async (call, { folder }) => (await call('projects.starts', { folder })).from,
    },
  },
  {
    name: 'a pull request',
    input: 'fromPr',
    picker: {
      title: 'Pull request to continue',
      none: 'The project has no open pull request.',
      list: async (call, { folder }) =>
        (await call('github.pulls', { folder })).map(({ number, title, author }) => ({
          value: String(number),
          label: `#${number} ${title}`,
          note: author,
        })),
    },
  },
  { name: 'my uncommitted changes', input: 'withChanges' },
  {
    name: 'a conversation',
    input: 'resume',
    picker: {
      title: 'Conversation to continue',
      none: 'No conversation has been begun in a plain CLI in this project.',
      async list(call, where) {
        const { conversations, warnings } = await call('conversations.list', where);
        if (conversations.length === 0 && warnings.length > 0) throw new Refusal('unavailable', warnings.join('\n'));
        return conversations.map(({ id, title, engine, updatedAt }) => ({
          value: id,
          label: title,
          note: `${engine}, ${new Date(updatedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}`,
        }));
      },
    },
  },
  {
    name: 'finished work, with no agent',
    input: 'adopt',
    picker: {
      title: 'Worktree or branch to adopt',
      none: 'The project has no other worktree or branch.',
      list: async (call, { folder }) => (await call('projects.starts', { folder })).adopt,
    },
    asks: 'What does this work do?',
  },
];

export const BASES: Picker = {
  title: 'Merge into',
  none: 'The project has no other branch, and no job with one.',
  list: async (call, { folder }) => (await call('projects.starts', { folder })).bases,
};

export const startNamed = (name: string) => STARTS.find((start) => start.name === name);

export function inputOfStart(start: Start | undefined, picked = ''): Partial<NewJob> {
  if (!start) return {};
  return { [start.input]: start.picker ? (start.read?.(picked) ?? picked) : true };
}

/** For a bake-off or a workflow. */
export function requireNoConversation(request: object): void {
  const words = 'A conversation is continued by one agent, so it cannot start a bake-off or a workflow.';
  if (Reflect.get(request, 'resume')) throw new Refusal('invalid', words, { resume: words });
}
