type Test = (program: string, args: string[]) => boolean;

const PUBLISHERS: Record<string, string[]> = {
  npm: ['publish', 'unpublish'],
  pnpm: ['publish'],
  yarn: ['publish'],
  bun: ['publish'],
  cargo: ['publish', 'yank'],
  twine: ['upload'],
  poetry: ['publish'],
  uv: ['publish'],
  gem: ['push'],
  mvn: ['deploy'],
  docker: ['push'],
  podman: ['push'],
  gh: ['release'],
};

/** Commands that are asked about in every mode, by the words that tell the person why. */
const DANGERS: Record<string, Test> = {
  'deletes recursively': (program, args) =>
    (program === 'rm' && hasFlag(args, /[rR]/, '--recursive')) ||
    (program === 'find' && (args.includes('-delete') || args.includes('rm'))) ||
    (program === 'git' && args.includes('clean') && !hasFlag(args, /n/, '--dry-run')) ||
    program === 'rimraf',
  'force-pushes': (program, args) =>
    program === 'git' &&
    args.includes('push') &&
    (hasFlag(args, /[fd]/, '--force-with-lease', '--mirror', '--delete') ||
      args.some((arg) => /^[+:]|^--force/.test(arg))),
  'resets hard': (program, args) => program === 'git' && args.includes('reset') && hasFlag(args, undefined, '--hard'),
  'runs as another user': (program) => ['sudo', 'doas', 'su', 'pkexec'].includes(program),
  publishes: (program, args) =>
    Object.hasOwn(PUBLISHERS, program) && args.some((arg) => PUBLISHERS[program]?.includes(arg)),
  'writes to disks': (program) =>
    /^(dd|mkfs(\..+)?|mkswap|[sc]?fdisk|parted|wipefs|shred|diskutil|blkdiscard)$/.test(program),
  'controls muxcrew itself': (program) => program === 'muxcrew',
};

export function dangerOf(program: string, args: string[]): string | undefined {
  return Object.keys(DANGERS).find((reason) => DANGERS[reason]?.(program, args));
}

// Short flags can be bundled, and long ones cut short.
export function hasFlag(args: string[], short: RegExp | undefined, ...long: string[]): boolean {
  return args.some((arg) =>
    arg.startsWith('--')
      ? arg.length > 2 && long.some((name) => name.startsWith(arg))
      : arg.startsWith('-') && short?.test(arg),
  );
}
