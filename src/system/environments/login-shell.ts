import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { delimiter } from 'node:path';
import { newId } from '../../lib/ids.ts';
import type { Environment } from '../process/environment.ts';
import { loadToolConfigs } from '../process/tool-configs.ts';

const LONGEST_START_MS = 15_000;

export interface Login {
  env: Environment;
  /** What went wrong, for the job's log. */
  warnings: string[];
}

/** The environment that a new terminal would have in `folder`, if it began with `plain`. */
export async function readLoginShell(plain: Environment, folder: string): Promise<Login> {
  const shell = plain.SHELL || userInfo().shell || '/bin/sh';
  const path = existsSync(folder) ? folder : '/';
  // Most people set their variables for interactive shells only. A file that starts tmux or another shell ends that way.
  const found = (await printedBy(shell, ['-l', '-i'], plain, path)) ?? (await printedBy(shell, ['-l'], plain, path));
  const warnings = found ? [] : [`Your login shell ${shell} failed or hung in ${path}, so its variables are missing.`];
  // Some systems' profiles replace the PATH that a desktop or a service has set.
  const folders = [found?.PATH, plain.PATH].flatMap((list) => list?.split(delimiter) ?? []);
  const here = { path, env: { ...(found ?? plain), PATH: [...new Set(folders)].join(delimiter) } };
  // mise and direnv act at a prompt, which that shell never showed.
  return { env: await loadToolConfigs(here, here, (text) => warnings.push(text)), warnings };
}

function printedBy(shell: string, flags: string[], env: Environment, cwd: string): Promise<Environment | undefined> {
  const mark = `muxcrew-${newId()}`;
  // In a session of its own, it cannot take over the terminal that started the daemon.
  const child = spawn(shell, [...flags, '-c', `echo ${mark}; /usr/bin/env -0; echo ${mark}`], {
    cwd,
    env: { ...env, PWD: cwd },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: LONGEST_START_MS,
    killSignal: 'SIGKILL',
  });
  let output = '';
  return new Promise<Environment | undefined>((resolve) => {
    // It does not wait for the output's end, which a program that the shell has started may hold open.
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output += text;
      const [, listing = '', after] = output.split(`${mark}\n`);
      if (after === undefined) return;
      const pairs = listing.split('\0').map((entry) => /^([^=]+)=(.*)$/s.exec(entry)?.slice(1));
      resolve(Object.fromEntries(pairs.filter((pair) => pair !== undefined)));
    });
    for (const event of ['error', 'close']) child.on(event, () => resolve(undefined));
    child.on('exit', (code) => code !== 0 && resolve(undefined));
    setTimeout(resolve, LONGEST_START_MS, undefined).unref();
  }).finally(() => child.stdout.destroy());
}
