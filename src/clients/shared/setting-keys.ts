import { DEFAULT_WAIT_SECONDS, NOTICE_TIMES } from '../../core/config/notices.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import type { Source } from '../../core/projects/settings.ts';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { PERIODS } from '../../lib/time/periods.ts';
import type { Output } from './client.ts';
import { placesAmong } from './hosts.ts';

/** A key of the config file, as the settings offer it. */
export interface Key {
  key: string;
  help: string;
  /** With none, its value is typed. */
  choices?: readonly string[];
  /** What its value is the name of. The choices then come from the daemon. */
  names?: 'engine' | 'model' | 'agent' | 'host';
  /** For a model: its engine, if that is not the usual one. */
  engine?: string;
  isList?: boolean;
  /** It means nothing until a host is added. */
  needsHost?: boolean;
  /** What having no value means. */
  unset?: string;
  /** Turning it on lets agents do more, so the person is asked. */
  widens?: boolean;
}

const YES_OR_NO = ['false', 'true'];

const MODE: Key = {
  key: 'mode',
  choices: MODES,
  help: 'What agents may do unasked. reviewed asks for every edit and command, auto-edit for commands, sandboxed for what leaves the sandbox and for other tools, and full-auto only for what leaves it.',
};
const JOB_BUDGET: Key = { key: 'job_budget_usd', unset: 'none', help: 'The most that one job may spend, in dollars.' };
const PROJECT_BUDGET: Key = {
  key: 'project_budget_usd',
  unset: 'none',
  help: 'The most that one project may spend in a period, in dollars.',
};

export const DEFAULT_KEYS: Key[] = [
  { key: 'engine', names: 'engine', unset: 'the first that is ready', help: 'The engine of a job that names none.' },
  {
    key: 'model',
    names: 'model',
    unset: "the engine's own",
    help: 'The model of a job that names neither a model nor a tier.',
  },
  MODE,
];

export const TIER_KEY: Key = {
  key: 'tier',
  unset: 'none',
  choices: TIER_CHOICES,
  help: 'The tier of a job that names none. auto chooses one from the brief.',
};

export const HOST_KEY: Key = {
  key: 'host',
  names: 'host',
  needsHost: true,
  unset: THIS_MACHINE,
  help: 'The host of a job that names none. With any, it gets one that has room and its engine.',
};

export const CAP_KEYS: Key[] = [
  { key: 'daily_cap_usd', unset: 'none', help: 'The most that all jobs together may spend in a day, in dollars.' },
  JOB_BUDGET,
  PROJECT_BUDGET,
  { key: 'project_budget_period', choices: PERIODS, help: "When a project's budget starts afresh." },
  { key: 'max_concurrent', help: 'How many agents work at once. One that waits for you does not count.' },
  { key: 'max_live', help: 'How many agent processes there may be, with those that wait.' },
];

export const PROJECT_KEYS: Key[] = [
  {
    key: 'check',
    unset: 'none was found',
    help: 'The command that must pass before a change lands. "" means none.',
  },
  {
    key: 'setup',
    unset: 'none was found',
    help: 'The command that prepares a fresh worktree. "" means none.',
  },
  ...DEFAULT_KEYS,
  TIER_KEY,
  {
    key: 'allow_hosts',
    isList: true,
    help: 'Hosts that commands may reach unasked, like api.example.com or localhost:5432.',
  },
  { key: 'allow_writes', isList: true, help: 'More folders that commands may write, like ~/datasets.' },
  { key: 'allow_reads', isList: true, help: 'Hidden paths that commands may read, like ~/.aws.' },
  {
    key: 'allow_full_auto',
    choices: YES_OR_NO,
    widens: true,
    help: 'Lets jobs use full-auto, in which agents use the web and any MCP tool without asking.',
  },
  {
    key: 'allow_cli_plugins',
    choices: YES_OR_NO,
    widens: true,
    help: "Lets a CLI load this repository's own plugins, which run as you with no guard.",
  },
  {
    key: 'merge_on_done',
    choices: YES_OR_NO,
    widens: true,
    help: 'Lands a change that passes the check without asking you.',
  },
  {
    key: 'pull_requests',
    choices: YES_OR_NO,
    help: 'An approval opens a pull request on GitHub, and merges nothing here.',
  },
  {
    key: 'fetch',
    choices: YES_OR_NO,
    help: 'Fetches in the background, to tell when the base is behind its upstream.',
  },
  {
    key: 'reviewer',
    names: 'agent',
    unset: 'none',
    help: 'An agent that reads each change, and adds its verdict to the merge card.',
  },
  { key: 'dev', unset: 'looked for at a preview', help: 'The command that serves a preview on $PORT.' },
  { key: 'teardown', unset: 'none', help: 'A command that runs in a worktree before that is removed.' },
  { key: 'retention_days', help: 'For how long an ended job keeps its worktree, journals and checkpoints.' },
  { key: 'branch_pattern', help: "How a job's branch is named, from its {title} and its {id}." },
  {
    key: 'merge_strategy',
    choices: ['squash', 'merge'],
    help: "One commit for each job, or the job's own commits and a merge.",
  },
  { key: 'also', isList: true, help: 'Repositories that each job works in as well, like ../client.' },
  HOST_KEY,
  {
    key: 'include_on_hosts',
    isList: true,
    needsHost: true,
    help: 'The hosts that may have the files which .worktreeinclude lists. Those often hold secrets.',
  },
  JOB_BUDGET,
  PROJECT_BUDGET,
];

export const BOT_KEYS: Key[] = [
  { key: 'channel', unset: 'none', help: 'The id of the channel for projects that have none of their own.' },
  { key: 'approvers', isList: true, unset: 'nobody', help: 'The ids of the people who may act, like U123.' },
  { key: 'viewers', isList: true, unset: 'nobody', help: 'The ids of the people who may only look.' },
  { key: 'digest', unset: 'none', help: 'The time of a daily digest, like 08:30.' },
];

export const NOTICE_KEYS: Key[] = [
  {
    key: 'web.url',
    unset: 'this machine only',
    help: 'The address at which your phone reaches the page, such as that of Tailscale or a TLS proxy.',
  },
  {
    key: 'notices.wait_seconds',
    unset: String(DEFAULT_WAIT_SECONDS),
    help: 'How long a decision waits for an answer before chat, ntfy and your devices are told. With 0, every job posts to chat at once.',
  },
  {
    key: 'notices.ntfy',
    unset: 'none',
    help: "An ntfy topic's address. It is told whenever something needs you, with a link.",
  },
  {
    key: 'notices.ntfy_when',
    choices: NOTICE_TIMES,
    unset: 'wait',
    help: 'Whether ntfy is told at once, or after the wait.',
  },
  { key: 'notices.webhook', unset: 'none', help: 'An address that is sent the same as JSON, at once.' },
];

export function tierKey({ engine, tier, model, isConfigured }: Output<'engines.tiers'>[number]): Key {
  return {
    key: `tiers.${engine}.${tier}`,
    names: 'model',
    engine,
    unset: isConfigured ? 'chosen from its list' : (model ?? 'none'),
    help: `The model that ${tier} jobs get on ${engine}.`,
  };
}

export type Choices = Output<'config.choices'>;

/** Those of the worker's engine, or else of its agent's, or else of the usual one. */
export function modelsOf(
  { engines, agents, usualEngine }: Choices,
  worker: { engine?: string; agent?: string },
): string[] {
  const engine = worker.engine || agents.find(({ name }) => name === worker.agent)?.engine || usualEngine;
  return engines.find(({ id }) => id === engine)?.models ?? [];
}

export function namesFor(
  choices: Choices,
  { names, ...worker }: Pick<Key, 'names' | 'engine'> & { agent?: string },
): string[] {
  if (names === 'model') return modelsOf(choices, worker);
  if (names === 'host') return placesAmong(choices.hosts);
  return names === 'agent' ? choices.agents.map(({ name }) => name) : choices.engines.map(({ id }) => id);
}

/** One that still names a host which was removed is kept, so that it can be changed. */
export const offeredKeys = (keys: Key[], { own }: Output<'config.layers'>, hosts: string[]) =>
  keys.filter(({ key, needsHost }) => !needsHost || hosts.length > 0 || settingAt(own, key) !== null);

const SOURCE_WORDS: Partial<Record<Source, string>> = {
  detected: "found in the project's files",
  home: 'from your settings for all projects',
  repository: "from the repository's .muxcrew/config.toml",
};

export const describeSource = (source: Source) => SOURCE_WORDS[source] ?? 'the default';

/** A key's values, as they are typed. `own` is empty if the section sets none. */
export function readSetting({ own, inherited, sources }: Output<'config.layers'>, { key, unset }: Key) {
  const source = sources[key];
  const passedOn = toTyped(settingAt(inherited, key));
  return {
    own: toTyped(settingAt(own, key)),
    inherited: passedOn || (unset ?? 'none'),
    from: passedOn && source ? describeSource(source) : undefined,
  };
}

/** An empty field stands for no value, so an empty text is written as two quotes. A list's items go between commas. */
function toTyped(value: unknown): string {
  if (value === '') return '""';
  if (!Array.isArray(value)) return String(value ?? '');
  return value.some((item) => /[,\n]|^\[|^\s|\s$/.test(item)) ? JSON.stringify(value) : value.join(', ');
}

/** What `config.set` takes for a field's text. */
export function fromTyped({ isList }: Key, typed: string): string | null {
  const text = typed.trim();
  if (text === '') return null;
  if (!isList || text.startsWith('[')) return text === '""' ? '' : text;
  return JSON.stringify(text.split(',').flatMap((item) => item.trim() || []));
}

/** What `config.set` takes as `was`. */
export function wasOf({ own }: Output<'config.layers'>, { key }: Key): string | null {
  const value = settingAt(own, key);
  return value === null || typeof value === 'string' ? value : JSON.stringify(value);
}

function settingAt(config: Record<string, unknown>, key: string): unknown {
  return key
    .split('.')
    .reduce<unknown>((table, name) => (table as Record<string, unknown> | null)?.[name] ?? null, config);
}
