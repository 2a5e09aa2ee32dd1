import { wordFor } from './words.ts';

const NAMES: Record<string, string> = {
  daily_cap_usd: 'Daily cap',
  job_budget_usd: 'Budget of a job',
  project_budget_usd: 'Budget of a project',
  project_budget_period: "Period of a project's budget",
  max_concurrent: 'Agents at work',
  max_live: 'Agent processes',
  allow_hosts: 'Allowed hosts',
  host: 'Host of new jobs',
  include_on_hosts: 'Hosts that get included files',
  also: 'Other repositories',
  allow_writes: 'Folders to write',
  allow_reads: 'Paths to read',
  allow_full_auto: 'Allow full-auto',
  allow_cli_plugins: "Allow the repository's CLI plugins",
  merge_on_done: 'Merge without asking',
  fetch: 'Fetch in the background',
  dev: 'Preview command',
  retention_days: 'Days to keep ended jobs',
  'web.url': "The page's address",
  'notices.wait_seconds': 'Seconds to wait',
  'notices.ntfy': 'ntfy topic',
  'notices.ntfy_when': 'When to tell ntfy',
  'notices.webhook': 'Webhook',
};

/** What the page calls a key of the config file. */
export function nameOfSetting(key: string): string {
  const [, engine, tier] = /^tiers\.(.+)\.(\w+)$/.exec(key) ?? [];
  return tier ? `Model for ${tier} jobs on ${engine}` : (NAMES[key] ?? wordFor(key));
}
