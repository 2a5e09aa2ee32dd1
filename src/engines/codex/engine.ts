import { resolve } from 'node:path';
import type { Environment } from '../../system/process/environment.ts';
import type { Engine, Launch } from '../contract.ts';
import { versionIn } from '../describe.ts';
import { expandServers } from '../mcp.ts';
import { inSandbox, listOfSkills, withNotes } from '../project-setup.ts';
import { APP_SERVER, ask } from './ask.ts';
import { conversations, copyConversation } from './conversations.ts';
import { CodexDriver } from './driver.ts';
import { startExecutor } from './executor.ts';
import { codexProject } from './project.ts';
import { selfTest } from './self-test.ts';
import { subAgentSettings } from './sub-agents.ts';

export const codex: Engine = {
  id: 'codex',
  name: 'Codex',
  program: 'codex',
  can: { ask: true, resume: true, steer: true, reportCost: false, editCommand: false, plan: true, images: true },
  isCandidate: true,
  usesSandbox: true,
  privateFolders: ['~/.codex', '$CODEX_HOME'],
  project: codexProject,
  selfTest,
  testedVersion: '0.177.3',
  defaultModel: 'gpt-6.3-astra',
  installHint: 'Run: npm install -g @openai/codex',
  loginHint: 'Run: codex login',
  parentMarkers: ['CODEX_THREAD_ID', 'CODEX_SANDBOX', 'CODEX_SANDBOX_NETWORK_DISABLED', 'CODEX_CI'],

  async probe(cli) {
    // `codex login status` would call a CLI with a provider of its own logged out.
    const [{ stdout }, found] = await Promise.all([
      cli.run(['--version']),
      ask<{ account: { type: string } | null; requiresOpenaiAuth: boolean }>(cli, 'account/read'),
    ]);
    const otherLogin = found?.requiresOpenaiAuth === false ? 'a provider of its own' : null;
    const login = found?.account ? `OpenAI (${found.account.type})` : otherLogin;
    return { version: versionIn(stdout), isLoggedIn: found ? login !== null : null, login };
  },

  models: async (cli) =>
    (await ask<{ data: { model: string }[] }>(cli, 'model/list'))?.data.map(({ model }) => model) ?? [],
  conversations,
  copyConversation,
  command: () => APP_SERVER,
  connect: (host, launch, env) =>
    new CodexDriver(
      host,
      launch,
      threadParams(launch, env),
      launch.sandbox && startExecutor(launch.sandbox, launch.cwd, env),
    ),

  // Given here, the trust lasts for this process. Answering the CLI's own question would write the person's config.
  takeOver: ({ sessionId, cwd, otherFolders = [] }) => ({
    args: [
      'resume',
      '--no-daemon',
      '-c',
      `projects={${JSON.stringify(cwd)}={trust_level="trusted"}}`,
      ...otherFolders.flatMap((folder) => ['--add-dir', folder]),
      sessionId ?? '',
    ],
    env: {},
  }),
};

const NO_PRIVATE_FILES = '\nYou cannot read the files that git ignores. If you need one, ask the person to attach it.';

// No `cwd`: with one, Codex marks the whole repository as trusted in the person's config.
function threadParams(launch: Launch, env: Environment) {
  const { cwd, otherFolders = [], sessionId, model, sandbox, isReadOnly, web, mcpServers, privatePaths = [] } = launch;
  const denied = privatePaths.map(({ path }) => [resolve(cwd, path), 'deny']);
  const hasPrivateFiles = isReadOnly && denied.length > 0;
  const isGuarded = hasPrivateFiles && !sandbox;
  const servers = inSandbox(expandServers(mcpServers, env), launch, env).map(([name, server]) => [
    `mcp_servers.${name}`,
    {
      ...(server.type === 'stdio'
        ? { command: server.command, args: server.args, env: server.env }
        : { url: server.url, http_headers: server.headers }),
      required: true,
      // A read-only run can ask nothing, and has no server but ours.
      default_tools_approval_mode: isReadOnly ? 'approve' : 'prompt',
    },
  ]);
  return {
    ...(sessionId && { threadId: sessionId, excludeTurns: true }),
    model,
    developerInstructions: withNotes(launch) + listOfSkills(launch) + (hasPrivateFiles ? NO_PRIVATE_FILES : ''),
    // A plan reads through shell commands, so there it is a sandbox that forbids writing.
    ...(isReadOnly
      ? { approvalPolicy: 'never', ...(isGuarded ? { permissions: 'muxcrew' } : { sandbox: 'read-only' }) }
      : { approvalPolicy: 'untrusted', sandbox: 'workspace-write' }),
    approvalsReviewer: 'user',
    config: {
      ...subAgentSettings(launch),
      // A login shell would drop the worktree's PATH.
      ...(sandbox && { allow_login_shell: false }),
      ...(isGuarded && {
        default_permissions: 'muxcrew',
        'permissions.muxcrew': { filesystem: { ':root': 'read', ...Object.fromEntries(denied) } },
      }),
      ...(web !== undefined && { web_search: web ? 'live' : 'disabled' }),
      'sandbox_workspace_write.network_access': true,
      ...(otherFolders.length > 0 && { 'sandbox_workspace_write.writable_roots': otherFolders }),
      // Even if the person trusts the repository in Codex, its own rules, hooks and servers stay off.
      projects: { [cwd]: { trust_level: 'untrusted' } },
      ...Object.fromEntries(servers),
    },
  };
}
