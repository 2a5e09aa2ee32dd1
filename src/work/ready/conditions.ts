// All that decides a set-up's result, apart from the commit.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../core/projects/settings.ts';
import type { Survey } from '../../core/projects/survey.ts';
import { digestOf } from '../../lib/digest.ts';
import { stampsOfIncluded } from '../../system/git/included.ts';
import type { Checkout } from '../../system/git/run.ts';
import { stampOf } from '../../system/git/unsaved-files.ts';
import type { Environment } from '../../system/process/environment.ts';
import { FAMILY_VARIABLE } from '../../system/process/family.ts';

/** These tell one terminal from the next, and nothing of a project. */
const OF_ONE_TERMINAL = new RegExp(
  `^(${[
    '_|SHLVL|COLUMNS|LINES|TTY|GPG_TTY|WINDOWID|WINDOW|STY|SSH_(TTY|CLIENT|CONNECTION)|XDG_SESSION_ID|SECURITYSESSIONID',
    '(TERM|ITERM|WT)_SESSION(_ID)?|GNOME_TERMINAL_\\w+|(KITTY|WEZTERM|ALACRITTY|KONSOLE|ZELLIJ)_\\w+',
    'STARSHIP_SESSION_KEY|ATUIN_(SESSION|HISTORY_ID)|DIRENV_WATCHES|__MISE_SESSION',
  ].join('|')})$`,
);

/** A set-up may copy these from the checkout, and direnv and mise read them there. */
const LOCAL_SETTINGS = /^\.env|\.env$|^\.?mise.*\.toml$|^\.\w+rc$|\.local\b/;

export const localSettingsIn = ({ path }: Checkout) => readdirSync(path).filter((name) => LOCAL_SETTINGS.test(name));

export const withoutTerminal = (env: Environment): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !OF_ONE_TERMINAL.test(name)));

/** The names of the variables in which two jobs' environments differ. */
export function differingVariables(...both: [Environment, Environment]): string[] {
  const [one, other] = both.map(withoutTerminal);
  return Object.keys({ ...one, ...other }).filter((name) => name !== FAMILY_VARIABLE && one?.[name] !== other?.[name]);
}

export async function conditionsOf(repo: Checkout, settings: Settings, { detected, neighbours }: Survey) {
  const { setup, teardown, sandbox, allow_hosts, allow_reads, allow_writes } = settings;
  const { [FAMILY_VARIABLE]: _, ...env } = withoutTerminal(repo.env);
  return digestOf([
    [repo.path, setup, teardown, sandbox, allow_hosts, allow_reads, allow_writes, detected.python, neighbours],
    Object.entries(env).sort(),
    localSettingsIn(repo).map((name) => [name, stampOf(join(repo.path, name))]),
    await stampsOfIncluded(repo),
  ]);
}
