import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newId } from '../lib/ids.ts';
import { parseObject } from '../lib/text/lines.ts';
import type { Environment } from '../system/process/environment.ts';
import { endFamily, FAMILY_VARIABLE } from '../system/process/family.ts';
import { runInTime } from '../system/process/time-limit.ts';
import type { Cli } from './contract.ts';

const TIMEOUT_MS = 45_000;

/** Lets an engine run its CLI outside any job. Not in a project, whose own settings must not get to run anything. */
export async function withCli<Result>(
  path: string | null,
  callerEnv: Environment,
  use: (cli: Cli) => Promise<Result>,
): Promise<Result> {
  const cwd = mkdtempSync(join(tmpdir(), 'muxcrew-probe-'));
  const marker = `probe-${newId()}`;
  const env = { ...callerEnv, PWD: cwd, [FAMILY_VARIABLE]: marker };
  const options = { env, extendEnv: false, cwd, timeout: TIMEOUT_MS, killSignal: 'SIGKILL', reject: false } as const;

  const call: Cli['call'] = async (command, calls) => {
    const child = runInTime(path ?? '', command.args, { ...options, env: { ...env, ...command.env } });
    const send = (id: number) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...calls[id] })}\n`);
    send(0);
    return new Promise((resolve) => {
      void (async () => {
        for await (const line of child) {
          const answer = parseObject(line);
          if (typeof answer?.id !== 'number' || answer.method) continue;
          if (answer.error || answer.id === calls.length - 1) resolve(answer);
          else send(answer.id + 1);
        }
      })()
        .catch(() => {})
        .finally(() => resolve(undefined));
    });
  };

  const run: Cli['run'] = async (args, input = '', { cwd: folder = cwd, env: added, outputFile } = {}) => {
    const file = outputFile === undefined ? undefined : openSync(outputFile, 'w', 0o600);
    const own = { input, cwd: folder, env: { ...env, ...added, PWD: folder }, stdout: (file ?? 'pipe') as 'pipe' };
    try {
      const { stdout = '', stderr } = await runInTime(path ?? '', args, { ...options, ...own });
      return { stdout, stderr };
    } finally {
      if (file !== undefined) closeSync(file);
    }
  };

  try {
    return await use({ env, cwd, isInstalled: path !== null, call, run });
  } finally {
    await endFamily({ marker });
    rmSync(cwd, { recursive: true, force: true });
  }
}
