import { OUTSIDE_COMMAND } from '../../system/sandbox/scripts.ts';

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

const NEEDS_YOUR_RIGHTS: Record<string, Test> = {
  'runs as another user': (program) => ['sudo', 'doas', 'su', 'pkexec'].includes(program),
  publishes,
};

/** Commands that cannot work in the sandbox, by the words that tell the person why. */
const LEAVING: Record<string, Test> = {
  'force-pushes': isForcePush,
  pushes: (program, args) => program === 'git' && subcommandOf(args)[0] === 'push',
  ...NEEDS_YOUR_RIGHTS,
  'asks to leave the sandbox': (program) => program === OUTSIDE_COMMAND,
};

/** After these, a word is a name or a filter. */
const TAKES_NAMES = /^(t|test|bench|nextest|run|run-script|exec|dlx|add|install|why|info)$/;

function publishes(program: string, args: string[]): boolean {
  const own = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
  const [first = '', second = ''] = own.filter((arg) => !arg.startsWith('-'));
  const onlyNames =
    program !== 'mvn' && (TAKES_NAMES.test(first) || (program === 'gh' && /^(list|view|download)$/.test(second)));
  return (
    Object.hasOwn(PUBLISHERS, program) &&
    !onlyNames &&
    !own.includes('--dry-run') &&
    own.some((arg) => PUBLISHERS[program]?.includes(arg))
  );
}

function isForcePush(program: string, args: string[]): boolean {
  return (
    program === 'git' &&
    subcommandOf(args)[0] === 'push' &&
    (hasFlag(args, /[fd]/, '--force-with-lease', '--mirror', '--delete') ||
      args.some((arg) => /^[+:]|^--force/.test(arg)))
  );
}

export function reasonToLeave(program: string, args: string[]): string | undefined {
  return Object.keys(LEAVING).find((reason) => LEAVING[reason]?.(program, args));
}

/** Commands that are asked about wherever the sandbox is not relied on, likewise. */
const DANGERS: Record<string, Test> = {
  'deletes recursively': (program, args) =>
    (program === 'rm' && hasFlag(args, /[rR]/, '--recursive')) ||
    (program === 'find' && (args.includes('-delete') || args.some((arg) => /^rm$/i.test(arg)))) ||
    (program === 'git' && args.includes('clean') && !hasFlag(args, /n/, '--dry-run')) ||
    program === 'rimraf',
  'force-pushes': isForcePush,
  'resets hard': (program, args) => program === 'git' && args.includes('reset') && hasFlag(args, undefined, '--hard'),
  'changes what git shares with your checkout': (program, args) => program === 'git' && changesSharedState(args),
  ...NEEDS_YOUR_RIGHTS,
  'writes to disks': (program) =>
    /^(dd|mkfs(\..+)?|mkswap|[sc]?fdisk|parted|wipefs|shred|diskutil|blkdiscard)$/.test(program),
  'controls muxcrew itself': (program) => program === 'muxcrew',
};

export function dangerOf(program: string, args: string[]): string | undefined {
  return Object.keys(DANGERS).find((reason) => DANGERS[reason]?.(program, args));
}

/** git's arguments from its subcommand on. */
function subcommandOf(args: string[]): string[] {
  const isValue = (index: number) => /^(-[cC]|--git-dir|--work-tree|--namespace)$/.test(args[index - 1] ?? '');
  return args.slice(args.findIndex((arg, index) => !arg.startsWith('-') && !isValue(index)));
}

// Branches, the stash and the config belong to the repository, not to one worktree.
function changesSharedState(args: string[]): boolean {
  const [subcommand, ...rest] = subcommandOf(args);
  const [first = '', second] = rest.filter((arg) => !arg.startsWith('-'));
  if (subcommand === 'branch') return hasFlag(rest, /[fdDmMC]/, '--force', '--delete', '--move');
  if (subcommand === 'checkout' || subcommand === 'switch')
    return hasFlag(rest, /[BC]/, '--force-create', '--ignore-other-worktrees');
  if (subcommand === 'push' || subcommand === 'fetch') return first === '.';
  if (subcommand === 'stash') return ['pop', 'drop', 'clear'].includes(first);
  if (subcommand === 'worktree') return first !== 'list';
  if (subcommand === 'config')
    return first !== 'get' && (second !== undefined || hasFlag(rest, /e/, '--unset-all', '--remove-section', '--edit'));
  return subcommand === 'update-ref';
}

// Short flags can be bundled, and long ones cut short.
export function hasFlag(args: string[], short: RegExp | undefined, ...long: string[]): boolean {
  return args.some((arg) =>
    arg.startsWith('--')
      ? arg.length > 2 && long.some((name) => name.startsWith(arg))
      : arg.startsWith('-') && short?.test(arg),
  );
}
