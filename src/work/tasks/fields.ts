// What a person can set on a job. The API, the flags, the forms and the agents' tools all follow from this list.
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { PRIORITIES } from '../board/priorities.ts';

export interface Field {
  label: string;
  help: string;
  /** A list of choices, or a kind of value. */
  type: readonly string[] | 'text' | 'dollars' | 'ids' | 'switch';
  /** What the help of its flag calls the value. */
  value?: string;
  longest?: number;
  /** What holds if it is not given. */
  usual?: string;
  /** An edit can take it back, with null. */
  canUnset?: true;
  /** A thread has those of the scope `agent` too. A retry can change those, and those of the scope `run`. */
  scope: 'agent' | 'run' | 'task';
  /** It is stored as given, in the column of its name in `jobs`, and every surface shows it. Any other has code of its own. */
  isPlain?: true;
  /** Its name in `jobs.get`, if that is another. */
  shownAs?: string;
  /** The page's form for a new job has a control for it. */
  isOnForm?: true;
  /** An agent that files a job may set it. */
  isForAgents?: true;
}

export const FIELDS = {
  title: {
    label: 'Title',
    help: "the job's name",
    type: 'text',
    value: 'text',
    longest: 1000,
    usual: "the brief's first line",
    scope: 'task',
    isForAgents: true,
  },
  priority: {
    label: 'Priority',
    help: 'its rank in the queue',
    type: PRIORITIES,
    value: 'level',
    usual: 'normal',
    scope: 'task',
    isPlain: true,
    isOnForm: true,
    isForAgents: true,
  },
  engine: {
    label: 'Engine',
    help: 'the agent CLI',
    type: 'text',
    value: 'id',
    longest: 100,
    usual: 'the first that is logged in',
    scope: 'agent',
  },
  tier: {
    label: 'Tier',
    help: 'pick the model by how hard the job is',
    type: TIER_CHOICES,
    value: 'tier',
    canUnset: true,
    scope: 'agent',
    isForAgents: true,
  },
  model: {
    label: 'Model',
    help: 'a model of that CLI',
    type: 'text',
    value: 'name',
    longest: 200,
    usual: "the CLI's own",
    canUnset: true,
    scope: 'agent',
  },
  mode: {
    label: 'Mode',
    help: 'what the agent may do unasked',
    type: MODES,
    value: 'mode',
    usual: 'sandboxed',
    scope: 'run',
    isOnForm: true,
  },
  host: {
    label: 'Host',
    help: 'where it runs: a name from "muxcrew host ls", local, or any that has room',
    type: 'text',
    value: 'host-or-any',
    longest: 40,
    usual: "the project's setting, or local",
    scope: 'run',
  },
  after: { label: 'After', help: 'the jobs that must land before it starts', type: 'ids', value: 'job', scope: 'task' },
  check: {
    label: 'Check',
    help: 'what must pass before a merge; "" for no check',
    type: 'text',
    value: 'command',
    longest: 10_000,
    scope: 'run',
    shownAs: 'checkCommand',
  },
  budget: {
    label: 'Budget',
    help: 'interrupt the job and ask once it has cost this many US dollars',
    type: 'dollars',
    value: 'usd',
    usual: 'job_budget_usd',
    canUnset: true,
    scope: 'agent',
    shownAs: 'budgetUsd',
    isOnForm: true,
  },
  plan: {
    label: 'Plan first',
    help: 'have the agent write a plan for your approval before it changes anything',
    type: 'switch',
    scope: 'task',
    shownAs: 'isPlanning',
    isOnForm: true,
    isForAgents: true,
  },
} as const satisfies Record<string, Field>;

type Fields = typeof FIELDS;
export type FieldName = keyof Fields;
export type NamesWith<Wanted> = { [Name in FieldName]: Fields[Name] extends Wanted ? Name : never }[FieldName];

export const ALL_FIELDS = Object.entries(FIELDS) as [FieldName, Field][];

/** The value that `jobs.get` gives for what an edit calls `name`. */
export function shownValue(job: object, name: string): unknown {
  return Reflect.get(job, (FIELDS as Record<string, Field>)[name]?.shownAs ?? name);
}

/** Of these values, those of the plain fields. */
export function plainFieldsOf<Values extends object>(values: Values) {
  const entries = ALL_FIELDS.flatMap(([name, { isPlain }]) =>
    isPlain ? [[name, (values as Record<string, unknown>)[name]]] : [],
  );
  return Object.fromEntries(entries) as Pick<Values, keyof Values & NamesWith<{ isPlain: true }>>;
}
