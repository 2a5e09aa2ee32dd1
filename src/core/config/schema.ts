import { z } from 'zod';
import { Registry } from '../../engines/plugin-api/registry.ts';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { PERIODS } from '../../lib/time/periods.ts';
import { ALERTS, themes } from './appearance.ts';
import { NOTICE_TIMES } from './notices.ts';
import { teamOrMemberName, teamSettings } from './teams.ts';

const command = z.string().max(10_000);
export const amount = z
  .number('give US dollars, like 2.50')
  .min(0, 'it cannot be below 0')
  .max(1_000_000, 'the limit is 1,000,000');
const model = z.string().min(1);
const names = z.array(z.string().min(1).max(1000)).max(200);
const address = z
  .string()
  .refine((text) => /^https?:/.test(text) && URL.canParse(text), 'give an address that starts with https://');
const isBranchPart = (part: string) => /^\w[\w.+=@#-]*$/.test(part) && !/\.\.|\.$|\.lock$/.test(part);
const folders = z
  .array(
    z
      .string()
      .max(4096)
      .regex(/^(~\/|\/)[^\0]+$/, 'give a path below the root that starts with / or ~/'),
  )
  .max(200);
export const otherRepositories = z
  .array(z.string().regex(/^[^\0]{1,4096}$/, 'give the path of a folder'))
  .max(7, 'a job has at most 8 repositories');
export const hostName = z
  .string()
  .regex(/^[a-z][a-z\d-]{0,39}$/, 'a host is named in at most 40 lower-case letters, digits and dashes');
const seconds = z.int().min(1).max(86_400);

/** What can differ from project to project. A repository may commit these in `.muxcrew/config.toml`. */
export const projectSettings = z
  .strictObject({
    engine: z.string().min(1),
    model,
    tier: z.enum(TIER_CHOICES),
    mode: z.enum(MODES),
    allow_full_auto: z.boolean(),
    allow_cli_plugins: z.boolean(),
    sandbox: z.boolean(),
    allow_hosts: z
      .array(
        z
          .string()
          .regex(/^(\*\.)?[\w.-]+(:\d{1,5})?$/, 'give a host, like example.com, *.example.com or localhost:5432'),
      )
      .max(1000),
    allow_reads: folders,
    allow_writes: folders,
    allow: z.array(command.min(1)).max(1000),
    always_ask: z.array(command.min(1)).max(1000),
    never_write: z.array(z.string().min(1).max(1000)).max(1000),
    max_tool_calls: z.int().min(1).max(100_000),
    stall_seconds: seconds,
    background_seconds: seconds,
    setup: command,
    setup_timeout_seconds: seconds,
    check: command,
    check_timeout_seconds: seconds,
    commit_timeout_seconds: seconds,
    branch_pattern: z
      .string()
      .max(100)
      .refine(
        (pattern) =>
          pattern
            .replace(/\{(id|title)\}/g, 'x')
            .split('/')
            .every(isBranchPart),
        'give a branch name with {title} or {id} in it, like feat/{title}',
      )
      .refine((pattern) => /\{(id|title)\}/.test(pattern), 'it needs {title} or {id}, so that jobs differ'),
    also: otherRepositories,
    merge_strategy: z.enum(['squash', 'merge']),
    merge_on_done: z.boolean(),
    fetch: z.boolean(),
    pull_requests: z.boolean(),
    reviewer: z.string().max(100),
    teardown: command,
    teams: z.record(teamOrMemberName, teamSettings),
    orchestrate: z.string().min(1).max(4096),
    dev: command,
    preview_idle_seconds: seconds,
  })
  .partial();

/** A project's section of the home's config. Caps, the disk and hosts are the person's alone, so no repository sets them. */
export const projectSection = projectSettings
  .extend({
    job_budget_usd: amount,
    project_budget_usd: amount,
    project_budget_period: z.enum(PERIODS),
    retention_days: z.number().min(0).max(36_500),
    ready_worktrees: z.int().min(0).max(20),
    host: hostName,
    include_on_hosts: z.array(hostName).max(200),
  })
  .partial();

const chatId = z
  .string('put an id in quotes')
  .regex(/^[A-Z\d]+$/, 'give the id, like C0123ABCD or 1234567890, and not the name');

const botSettings = z
  .strictObject({
    channel: chatId,
    channels: z.record(z.string().startsWith('/', "a project is named by its folder's absolute path"), chatId),
    approvers: z.array(chatId).max(1000),
    viewers: z.array(chatId).max(1000),
    digest: z.string().regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'give a time of day, like 08:30'),
    api_url: address,
  })
  .partial();
export type BotSettings = z.infer<typeof botSettings>;

export const homeSettings = projectSection
  .omit({ allow_full_auto: true, allow_cli_plugins: true, include_on_hosts: true })
  .extend({
    max_concurrent: z.int().min(1).max(1000),
    max_live: z.int().min(1).max(1000),
    daily_cap_usd: amount,
    theme: z
      .string()
      .refine((name) => themes().includes(name), { error: () => `the themes are ${themes().join(', ')}` }),
    plugins: z.record(
      z.string(),
      z.looseObject({ enabled: z.boolean().optional(), timeout_seconds: z.number().min(0.1).max(3600).optional() }),
    ),
    alert: z.enum(ALERTS),
    prices: z.record(
      z.string(),
      z.strictObject({ input: amount, output: amount, cache_read: amount.optional(), cache_write: amount.optional() }),
    ),
    tiers: z.record(z.string(), z.strictObject({ easy: model, medium: model, complex: model }).partial()),
    engines: z.record(
      z
        .string()
        .regex(/^[a-z][a-z\d-]*$/, 'an engine is named in lower-case letters, digits and dashes')
        .refine(
          (id) => new Registry().engines.every((engine) => engine.id !== id),
          'that is the name of a built-in engine',
        ),
      z.strictObject({ command: z.array(z.string()).min(1) }),
    ),
    agents: z.record(
      z.string().regex(/^[\p{L}\d][\p{L}\d_-]{0,63}$/u, 'an agent is named in letters, digits and dashes'),
      z
        .strictObject({ engine: z.string().min(1), model, tier: z.enum(TIER_CHOICES), tools: names, role: command })
        .partial(),
    ),
    web: z
      .strictObject({
        host: z.union([z.ipv4(), z.ipv6()], 'give an IP address, like 127.0.0.1'),
        port: z.int().min(1).max(65_535),
        url: address.regex(/^https?:\/\/[^/]+\/?$/, 'give it with no path'),
      })
      .partial(),
    search_by_meaning: z.boolean(),
    wiki: z
      .strictObject({
        s3_url: address.regex(
          /^https?:\/\/[^/@?#]+\/[a-z\d][a-z\d.-]{2,62}\/?$/,
          'give the endpoint and the bucket, like http://127.0.0.1:8333/muxcrew',
        ),
        s3_region: z.string().regex(/^[\w-]{1,64}$/),
      })
      .partial(),
    notices: z
      .strictObject({
        wait_seconds: z.int().min(0).max(86_400),
        ntfy: address,
        ntfy_when: z.enum(NOTICE_TIMES),
        webhook: address,
      })
      .partial(),
    bots: z.strictObject({ slack: botSettings, discord: botSettings }).partial(),
    sources: z.strictObject({ agents: names, skills: names }).partial(),
    projects: z.record(z.string().startsWith('/', "a project is named by its folder's absolute path"), projectSection),
  })
  .partial();

export type ProjectSettings = z.infer<typeof projectSection>;
export type HomeSettings = z.infer<typeof homeSettings>;

export const defaults = {
  max_concurrent: 3,
  max_live: 12,
  theme: 'terminal',
  alert: 'bell',
  mode: 'sandboxed',
  sandbox: true,
  allow_hosts: [],
  allow_reads: [],
  allow_writes: [],
  allow_full_auto: false,
  allow_cli_plugins: false,
  allow: [],
  always_ask: [],
  never_write: [],
  max_tool_calls: 200,
  stall_seconds: 300,
  background_seconds: 1800,
  setup_timeout_seconds: 900,
  check_timeout_seconds: 900,
  commit_timeout_seconds: 300,
  branch_pattern: 'work/{title}-{id}',
  merge_strategy: 'squash',
  merge_on_done: false,
  fetch: true,
  pull_requests: false,
  preview_idle_seconds: 1800,
  retention_days: 30,
  ready_worktrees: 5,
  project_budget_period: 'month',
} satisfies HomeSettings & ProjectSettings;

/** Settings in which every key that has a default is present. */
export type Settled<Settings> = Settings & Required<Pick<Settings, keyof Settings & keyof typeof defaults>>;
