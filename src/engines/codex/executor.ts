import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../system/process/environment.ts';
import type { SandboxAccess } from '../contract.ts';

export const ENVIRONMENT_ID = 'muxcrew';

/** Starts Codex's own executor in the sandbox, where it runs every command and patch. Gives what `environment/add` takes. */
export async function startExecutor(sandbox: SandboxAccess, cwd: string, env: Environment) {
  const token = randomBytes(24).toString('hex');
  const home = join(sandbox.temporary, '.codex');
  mkdirSync(home, { recursive: true });
  const auth = ['--ws-auth', 'capability-token', '--ws-token-sha256', createHash('sha256').update(token).digest('hex')];
  const argv = ['env', `CODEX_HOME=${home}`, 'codex', 'exec-server', '--listen', 'ws://127.0.0.1:0', ...auth];
  const child = spawn(sandbox.writeEntrance('executor', argv, { explains: false }), { cwd, env, detached: true });
  const port = await new Promise<number>((resolve, reject) => {
    let printed = '';
    const look = (text: string) => {
      printed = (printed + text).slice(-2000);
      const found = /ws:\/\/127\.0\.0\.1:(\d+)\s/.exec(printed)?.[1];
      if (found) resolve(Number(found));
    };
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', look);
    child
      .on('error', reject)
      .on('close', () => reject(new Error(`Codex could not start in the sandbox: ${printed.trim()}`)));
  });
  return {
    environmentId: ENVIRONMENT_ID,
    execServerUrl: `ws://127.0.0.1:${await sandbox.reach(port)}`,
    authBearerToken: token,
  };
}
