import { delimiter, isAbsolute } from 'node:path';
import { findCheckoutRoot } from '../git/repository.ts';
import { isInside } from '../home/inside.ts';
import { type Home, resolveLinks } from '../home/paths.ts';
import { readServiceEnvironment } from '../home/service-environment.ts';
import { type Environment, inheritable } from '../process/environment.ts';

/** What a desktop, sshd or a service manager gives a login shell, and no shell's files would set again. */
const OF_THE_SESSION = [
  /^(HOME|USER|LOGNAME|SHELL|ZDOTDIR|TERM|TMPDIR|TMUX_TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|WSL_\w+|MUXCREW_HOME)$/,
  /^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/,
  /^((https?|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i,
];

/** Whether the person has said that the daemon's whole environment is for every project, as in a container. */
export const isShared = (env: NodeJS.ProcessEnv) => env.MUXCREW_SHARE_ENVIRONMENT === '1';

/** The daemon's environment without anything of the project in whose shell it was started. */
export function plainEnvironment(home: Home, own: NodeJS.ProcessEnv): Environment {
  const stored = readServiceEnvironment(home);
  if (isShared({ ...stored, ...own })) return { ...stored, ...inheritable(own) };
  // Only the shell's own project: nvm, pyenv and Homebrew are git checkouts too.
  const project = own.MUXCREW_STARTED_IN && projectAround(own.MUXCREW_STARTED_IN, own);
  const isInProject = (path: string) =>
    isAbsolute(path) &&
    [own.VIRTUAL_ENV, project].some((place) => place && isInside(resolveLinks(path), resolveLinks(place)));
  const mayBeProjects = (value: string) => isInProject(value) || (project && /:\/\/[^/]*@/.test(value));
  const kept = Object.entries(inheritable(own)).filter(
    ([name, value]) =>
      OF_THE_SESSION.some((names) => names.test(name)) && (name === 'MUXCREW_HOME' || !mayBeProjects(value)),
  );
  const path = (own.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder) && !isInProject(folder));
  return { ...Object.fromEntries(kept), PATH: path.join(delimiter), ...stored };
}

/** The checkout that holds a folder. A repository of dotfiles, which holds the person's home, is no project. */
export function projectAround(folder: string, { HOME = '' }: NodeJS.ProcessEnv): string | undefined {
  const root = findCheckoutRoot(resolveLinks(folder));
  return root && !isInside(resolveLinks(HOME), root) ? root : undefined;
}
