// The runner shares this with the daemon, so it loads no library.

import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { installed } from '../../install.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { replaceWorkFile } from '../home/durable.ts';
import { isInside } from '../home/inside.ts';
import type { Environment } from './environment.ts';
import type { Entrance } from './tool-configs.ts';
import { loadToolConfigs } from './tool-configs.ts';

/** What it takes to make a worktree's environment from the person's. It holds no secret, so it may be written down. */
export interface Isolation {
  worktree: string;
  /** git's own folder for the worktree. */
  gitFolder: string;
  /** The other copies of the project, to which nothing may lead. The first is the person's checkout. */
  checkouts: [string, ...string[]];
  /** The job's other repositories. What leads into the checkout of one leads into its worktree instead. */
  others?: { checkout: string; worktree: string }[];
  /** Whether it gets a Python environment of its own, in `.venv`. */
  isPython: boolean;
  /** An `.envrc` or a config of mise's may call files that are not to run. */
  skipsToolConfigs?: boolean;
}

/** These name a place for packages or build output that the worktree would share with the checkout. */
const SHARED_PLACES = [
  'VIRTUAL_ENV',
  'VIRTUAL_ENV_PROMPT',
  'POETRY_ACTIVE',
  'PIPENV_ACTIVE',
  'UV_PROJECT_ENVIRONMENT',
  'CARGO_TARGET_DIR',
  'CARGO_BUILD_TARGET_DIR',
  'CARGO_BUILD_BUILD_DIR',
];

const VENV_IN_PROJECT = {
  POETRY_VIRTUALENVS_CREATE: 'true',
  POETRY_VIRTUALENVS_IN_PROJECT: 'true',
  PIPENV_VENV_IN_PROJECT: '1',
  PDM_VENV_IN_PROJECT: 'true',
};

/** Programs that make environments of their own, and so are safe to run from the person's venv. */
const PYTHON_MANAGERS = ['poetry', 'uv', 'pdm', 'pipenv', 'hatch', 'tox', 'nox', 'pre-commit'];

/** The person's environment as it is in a worktree: no venv is active, and what led into the checkout leads here. */
export function environmentIn(
  inherited: Environment,
  isolation: Isolation,
  warn = (_text: string) => {},
  sandbox?: Entrance,
): Promise<Environment> {
  const { worktree, isPython } = isolation;
  // A repository of dotfiles holds the person's whole set-up, which must stay where it is.
  const checkouts = isolation.checkouts.filter((one) => one !== worktree && !isInside(inherited.HOME ?? '', one));
  const others = (isolation.others ?? []).filter(({ checkout }) => !isInside(inherited.HOME ?? '', checkout));
  // One repository may lie in another, so the innermost comes first.
  const moves = [{ checkout: isolation.checkouts[0], worktree }, ...others].sort(
    (a, b) => b.checkout.length - a.checkout.length,
  );
  const move = (value: string) =>
    moves.reduce(
      (moved, one) => movePaths(moved, one.worktree === worktree ? checkouts : [one.checkout], one.worktree),
      value,
    );
  const venvBin = inherited.VIRTUAL_ENV && join(inherited.VIRTUAL_ENV, 'bin');
  const path = (inherited.PATH ?? '').split(delimiter).filter((folder) => join(folder, '.') !== venvBin);
  const ownBin = writeCommands(join(isolation.gitFolder, 'muxcrew-bin'), [
    ...(venvBin ? toolsOfVenv(venvBin) : []),
    ...linkedCommands(worktree, path, move),
  ]);

  // Poetry would install into the active conda environment.
  const dropped = [...SHARED_PLACES, ...(isPython ? ['CONDA_PREFIX', 'CONDA_DEFAULT_ENV'] : [])];
  const env: Environment = {};
  for (const [name, value] of Object.entries(inherited))
    if (!dropped.includes(name)) env[name] = name.startsWith('MUXCREW_') ? value : move(value);
  // A Go workspace that lies elsewhere lists the checkout.
  if (env.GOWORK && env.GOWORK !== 'off' && !isInside(env.GOWORK, worktree)) delete env.GOWORK;
  const list = (...entries: (string | false | undefined)[]) => entries.filter(Boolean).join(delimiter);
  const own = {
    ...env,
    PATH: list(isPython && join(worktree, '.venv', 'bin'), ownBin, ...path.map(move)),
    PYTHONPATH: list(installed('config', 'python'), env.PYTHONPATH),
    MUXCREW_CHECKOUTS: list(...checkouts),
    MUXCREW_WORKTREE: worktree,
    ...(others.length > 0 && {
      MUXCREW_OTHER_WORKTREES: list(...others.flatMap((one) => [one.checkout, one.worktree])),
    }),
    ...(isPython && VENV_IN_PROJECT),
  };
  if (isolation.skipsToolConfigs) return Promise.resolve(own);
  return loadToolConfigs({ path: isolation.checkouts[0], env: inherited }, { path: worktree, env: own, sandbox }, warn);
}

/** Points each path into a checkout at the same place in the worktree, be it in a list, a flag or an address. */
function movePaths(value: string, checkouts: string[], worktree: string): string {
  if (!value.includes('/') || checkouts.length === 0) return value;
  const names = [worktree, ...checkouts].map((one) => one.replace(/[^\w/]/g, (sign) => `\\${sign}`));
  const spelledOut = new RegExp(`(?<=^|[^\\w.~-]|-[A-Za-z])(?:${names.join('|')})(?![\\w.-])`, 'g');
  const throughLinks = (entry: string) => {
    const real = isAbsolute(entry) && existsSync(entry) ? realpathSync.native(entry) : entry;
    return checkouts.some((one) => isInside(real, one)) ? real : entry;
  };
  return value
    .split(delimiter)
    .map(throughLinks)
    .join(delimiter)
    .replace(spelledOut, () => worktree);
}

type Command = [name: string, program: string];

/** The venv's managers, and the Python that it was made from. */
function toolsOfVenv(bin: string): Command[] {
  const python = existsSync(join(bin, 'python')) ? realpathSync.native(join(bin, 'python')) : undefined;
  const pythons = python && !existsSync(join(dirname(python), '..', 'pyvenv.cfg')) ? ['python', 'python3'] : [];
  return [
    ...pythons.map((name): Command => [name, python ?? '']),
    ...PYTHON_MANAGERS.map((name): Command => [name, join(bin, name)]).filter(([, program]) => existsSync(program)),
  ];
}

/** The project's own commands that `npm link` has put on the PATH, where they lead into the checkout. */
function linkedCommands(worktree: string, path: string[], move: (value: string) => string): Command[] {
  const { name, bin } = parseObject(new TextDecoder().decode(readIfFile(join(worktree, 'package.json')))) ?? {};
  const names = typeof bin === 'string' ? [String(name)] : Object.keys(bin ?? {});
  return names.flatMap((one): Command[] => {
    const found = path.map((folder) => join(folder, basename(one))).find(existsSync);
    return found && move(found) !== found ? [[basename(one), move(found)]] : [];
  });
}

/** Scripts and not links, since Python finds its library by the path that it was started with. */
function writeCommands(folder: string, commands: Command[]): string | undefined {
  if (commands.length === 0) return undefined;
  mkdirSync(folder, { recursive: true });
  for (const [name, program] of commands)
    replaceWorkFile(join(folder, name), `#!/bin/sh\nexec ${shellWord(program)} "$@"\n`, 0o700);
  return folder;
}
