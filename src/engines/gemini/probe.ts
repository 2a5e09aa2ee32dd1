import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { shorten } from '../../lib/text/clip.ts';
import { ACP_HELLO } from '../acp/dialect.ts';
import type { Cli, Probe } from '../contract.ts';
import { versionIn } from '../describe.ts';

const AUTH_REQUIRED = -32000;

/** No command tells of its login. Opening a session fails without one, but succeeds with a wrong key too. */
export async function probeGemini({ run, call, cwd, env }: Cli): Promise<Probe> {
  linkOwnVariables(cwd, env.GEMINI_CLI_HOME || env.HOME || '');
  const command = {
    args: ['--acp', '--allowed-mcp-server-names=none'],
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', NO_BROWSER: 'true' },
  };
  const calls = [
    { method: 'initialize', params: ACP_HELLO },
    { method: 'session/new', params: { cwd, mcpServers: [] } },
  ];
  const [{ stdout, stderr }, answer] = await Promise.all([run(['--version']), call(command, calls)]);
  const known = { version: versionIn(stdout), isLoggedIn: null, login: null };
  if (answer?.result) return { ...known, login: 'set, but not tried' };
  const { code, message = stderr.trim() || 'it gave no answer' } = (answer?.error ?? {}) as {
    code?: number;
    message?: string;
  };
  const reason = shorten(message, 500).replace(/\.$/, '');
  return code === AUTH_REQUIRED
    ? { ...known, isLoggedIn: false, fault: `Gemini CLI is not logged in: ${reason}. ${LOGIN_HINT}` }
    : { ...known, fault: `Gemini CLI could not open a session: ${reason}. To see more, run: gemini` };
}

export const LOGIN_HINT =
  'Run gemini once and sign in, or put a valid GEMINI_API_KEY in your environment or ~/.gemini/.env.';

/**
 * It reads ~/.gemini/.env only in a folder that it trusts, and there takes the nearest such file first. Another user
 * could have left one above this folder, so the nearest is a link to the person's own.
 */
function linkOwnVariables(cwd: string, home: string): void {
  mkdirSync(join(cwd, '.gemini'));
  const own = [join(home, '.gemini', '.env'), join(home, '.env')].find((path) => existsSync(path));
  symlinkSync(own ?? '/dev/null', join(cwd, '.gemini', '.env'));
}
