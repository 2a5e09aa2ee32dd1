// One agent works in all of a job's repositories, from one sandbox. So some of their settings can have only one value.
import { basename } from 'node:path';
import { MODES } from '../../engines/policy/types.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Settings } from './settings.ts';
import type { Project } from './tables.ts';

/** What a sandbox lets commands reach. Each repository's commands need its own entries, so they add up. */
const OPENINGS = ['allow_hosts', 'allow_reads', 'allow_writes'] as const;

export interface Repository {
  project: Project;
  settings: Settings;
}

/** What replaces each repository's own values. The stricter mode wins, and so does a sandbox. */
export function sharedSettings(all: Repository[]) {
  const added = (key: (typeof OPENINGS)[number]) => [...new Set(all.flatMap(({ settings }) => settings[key]))];
  return {
    mode: MODES.find((mode) => all.some(({ settings }) => settings.mode === mode)) ?? 'reviewed',
    sandbox: all.some(({ settings }) => settings.sandbox),
    allow_hosts: added('allow_hosts'),
    allow_reads: added('allow_reads'),
    allow_writes: added('allow_writes'),
  } satisfies Partial<Settings>;
}

/** A sentence for each setting of one repository that holds in another, whose own differs. */
export function describeSharing(all: Repository[]): string[] {
  const shared = sharedSettings(all);
  const names = (has: (settings: Settings) => boolean) =>
    all.flatMap(({ project, settings }) => (has(settings) ? basename(project.path) : [])).join(' and ');
  const [looser, unsandboxed] = [names(({ mode }) => mode !== shared.mode), names(({ sandbox }) => !sandbox)];
  const openings = OPENINGS.flatMap((key) => {
    const uneven = shared[key].filter((entry) => all.some(({ settings }) => !settings[key].includes(entry)));
    const from = names((settings) => uneven.some((entry) => settings[key].includes(entry)));
    return from && shared.sandbox
      ? `The repositories share one sandbox, so the ${key} of ${from} holds in all of them: ${uneven.join(', ')}.`
      : [];
  });
  return [
    looser &&
      `The mode is ${shared.mode} in ${looser} too, as in ${names(({ mode }) => mode === shared.mode)}: the stricter one holds.`,
    shared.sandbox &&
      unsandboxed &&
      `The sandbox is on in ${unsandboxed} too, as in ${names(({ sandbox }) => sandbox)}: the stricter setting holds.`,
    ...openings,
  ].filter((sentence): sentence is string => Boolean(sentence));
}

/** For the repositories beside the job's own, when its agent would run in full-auto. */
export function requireFullAutoIn(others: Repository[]): void {
  const path = others.find(({ settings }) => !settings.allow_full_auto)?.project.path;
  if (!path) return;
  const words = `full-auto needs the opt-in of every repository of the job. Run: cd ${shellWord(path)} && muxcrew config set --project allow_full_auto true`;
  throw new Refusal('conflict', words, { mode: words });
}
