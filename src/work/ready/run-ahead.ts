import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Context } from '../../core/context.ts';
import { installed } from '../../install.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { removeFolder } from '../../system/home/remove.ts';
import type { Environment } from '../../system/process/environment.ts';
import { endFamily, FAMILY_VARIABLE } from '../../system/process/family.ts';
import type { Isolation } from '../../system/process/worktree-environment.ts';
import { gitFamily, isolationOf, type Site } from '../jobs/site.ts';
import { sandboxOf } from '../workspaces/sandbox.ts';
import type { Order, Outcome } from './ahead/order.ts';

export async function orderFor(site: Site, path: string, command: string, variables: Environment): Promise<Order> {
  const sandbox = await sandboxOf(site, path);
  return {
    command,
    timeoutMs: site.settings.setup_timeout_seconds * 1000,
    variables,
    isolation: isolationOf(site, path) as Isolation,
    sandbox: sandbox && { ...sandbox, sharesPorts: false },
  };
}

/** In a process of its own, so that the sandbox's proxy has a low priority too. Nothing of it is left running. */
export async function runAhead(
  context: Context,
  id: string,
  order: Order,
  env: Environment,
  cancelSignal?: AbortSignal,
): Promise<Outcome> {
  // The next daemon ends all whose marker begins with that of git's commands.
  const marker = `${gitFamily(context)}-ready-${id}`;
  const folder = join(context.home.sandboxes, `ready-${id}`);
  await removeFolder(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { stdout, stderr, timedOut } = await execa(process.execPath, [installed('dist', 'set-up-ahead.js')], {
    input: JSON.stringify({ order, env: { ...env, [FAMILY_VARIABLE]: marker }, folder }),
    env: { ...context.environments.plain, [FAMILY_VARIABLE]: marker },
    extendEnv: false,
    timeout: order.timeoutMs,
    cancelSignal,
    killSignal: 'SIGKILL',
    // A hook or a server of the project's could otherwise reach the daemon's terminal.
    detached: true,
    reject: false,
  });
  await endFamily({ marker });
  await removeFolder(folder);
  return (
    (parseObject(stdout) as Outcome | undefined) ?? { fault: timedOut ? 'it timed out' : `it was ended. ${stderr}` }
  );
}
