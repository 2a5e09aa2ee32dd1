// The runner shares this with the daemon, so it loads no library.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from './environment.ts';
import { mavenVariables } from './maven.ts';

const WRAPPERS = 'muxcrew-wrappers';

/**
 * An agent's environment in which "install for this user" means into `folder`. The agent can use what it installs, and
 * neither a check nor the person's shell meets it.
 */
export function withOwnInstalls(env: Environment, folder: string): Environment {
  const bin = join(folder, 'bin');
  const path = (env.PATH ?? '').split(delimiter);
  // Beside it, since commands can leave links in the folder itself.
  const wrappers = join(dirname(folder), WRAPPERS);
  for (const made of [bin, wrappers]) mkdirSync(made, { recursive: true });
  for (const { program, words, variables } of globalModes(folder, bin)) {
    if (!path.some((one) => existsSync(join(one, program)))) continue;
    const exported = Object.entries(variables).map(([name, value]) => `${name}=${shellWord(value)}`);
    const script = [
      '#!/bin/sh',
      `for word; do case $word in --) break;; ${words.join('|')}) export ${exported.join(' ')};; esac; done`,
      // Looked up now, since a version manager may have changed the PATH. A job may run inside another.
      'set -f; IFS=:',
      `for folder in $PATH; do case $folder in */${WRAPPERS}) ;; *) [ -x "$folder/${program}" ] && exec "$folder/${program}" "$@";; esac; done`,
      'exit 127\n',
    ];
    writeFileSync(join(wrappers, program), script.join('\n'), { mode: 0o700 });
  }
  return {
    ...env,
    PATH: [wrappers, bin, ...path].join(delimiter),
    GOBIN: bin,
    CARGO_INSTALL_ROOT: folder,
    UV_TOOL_DIR: join(folder, 'uv'),
    UV_TOOL_BIN_DIR: bin,
    BUN_INSTALL_GLOBAL_DIR: join(folder, 'bun'),
    BUN_INSTALL_BIN: bin,
    GEM_HOME: folder,
    // With an empty entry at its end, the usual folders are searched too.
    GEM_PATH: env.GEM_PATH
      ? [env.GEM_HOME ?? [], env.GEM_PATH].flat().join(delimiter)
      : `${env.GEM_HOME ?? folder}${delimiter}`,
    PIP_REQUIRE_VIRTUALENV: 'true',
    ...mavenVariables(env, join(folder, 'maven')),
  };
}

/**
 * These get their variables only when one of the `words` is an argument. Set always, the variables would also move a
 * cache or a config file, and nvm refuses to work with npm's.
 */
function globalModes(folder: string, bin: string): { program: string; words: string[]; variables: Environment }[] {
  const words = ['-g', '--global', '--location=global', 'link', 'ln', 'unlink'];
  // pnpm 11 has changed how its variables begin.
  const pnpm = (start: string) => ({ [`${start}_global_dir`]: join(folder, 'pnpm'), [`${start}_global_bin_dir`]: bin });
  return [
    { program: 'npm', words, variables: { npm_config_prefix: folder } },
    { program: 'pnpm', words, variables: { ...pnpm('npm_config'), ...pnpm('pnpm_config') } },
    { program: 'yarn', words: ['global'], variables: { PREFIX: folder, YARN_GLOBAL_FOLDER: join(folder, 'yarn') } },
    { program: 'pipx', words: ['install'], variables: { PIPX_HOME: join(folder, 'pipx'), PIPX_BIN_DIR: bin } },
  ];
}
