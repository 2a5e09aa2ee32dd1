export type Environment = Record<string, string>;

/** Variables that describe the caller's surroundings and would mislead a process started somewhere else. */
const SURROUNDINGS = [
  // An agent's own tmux commands would reach the caller's server, or ours.
  'TMUX',
  'TMUX_PANE',
  // Set inside git hooks; they would point every git command at the caller's checkout.
  'GIT_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_COMMON_DIR',
  'GIT_PREFIX',
  'GIT_OBJECT_DIRECTORY',
  'PWD',
  'OLDPWD',
  // Set when the caller is itself a muxcrew job.
  'MUXCREW_FAMILY',
  'MUXCREW_JOB',
  'MUXCREW_PORT',
  'MUXCREW_CHECKOUTS',
  'MUXCREW_WORKTREE',
];

/** For the daemon alone. */
export const OWN_SECRETS = [
  'MUXCREW_DATABASE_URL',
  'MUXCREW_SLACK_BOT_TOKEN',
  'MUXCREW_SLACK_APP_TOKEN',
  'MUXCREW_DISCORD_TOKEN',
  'MUXCREW_S3_ACCESS_KEY',
  'MUXCREW_S3_SECRET_KEY',
];

/** The caller's environment as a job should get it. Only names are looked at, never values. */
export function inheritable(source: NodeJS.ProcessEnv, alsoWithout: readonly string[] = []): Environment {
  const dropped = new Set([...SURROUNDINGS, ...alsoWithout]);
  return Object.fromEntries(
    Object.entries(source).flatMap(([name, value]) =>
      value === undefined || dropped.has(name) ? [] : [[name, value]],
    ),
  );
}

/** Only the named variables, for long-lived servers that have no business holding the person's keys. */
export function only(source: NodeJS.ProcessEnv, names: readonly string[]): Environment {
  return inheritable(Object.fromEntries(names.map((name) => [name, source[name]])));
}
