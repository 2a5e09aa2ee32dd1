import { parseObject } from '../../text/lines.ts';
import type { Engine } from '../contract.ts';
import { ClaudeDriver } from './driver.ts';

const SETTINGS = {
  // An ask rule outranks every allow-list and hook, so each tool call reaches the runner.
  permissions: { ask: ['*'] },
  sandbox: { autoAllowBashIfSandboxed: false },
};

/** These move the session out of its worktree, change its mode, or outlive the run. */
const ABSENT_TOOLS = [
  'EnterWorktree',
  'ExitWorktree',
  'EnterPlanMode',
  'ExitPlanMode',
  'CronCreate',
  'CronDelete',
  'ScheduleWakeup',
];

export const claude: Engine = {
  id: 'claude',
  name: 'Claude Code',
  program: 'claude',
  can: { ask: true, resume: true, steer: true, reportCost: true },
  isCandidate: true,
  installHint: 'Run: npm install -g @anthropic-ai/claude-code',
  loginHint: 'Run: claude auth login',
  parentMarkers: [
    'CLAUDECODE',
    'CLAUDE_CODE_ENTRYPOINT',
    'CLAUDE_CODE_SESSION_ID',
    'CLAUDE_CODE_CHILD_SESSION',
    'CLAUDE_CODE_SSE_PORT',
    'CLAUDE_PROJECT_DIR',
  ],

  async probe(run) {
    const [version, auth] = await Promise.all([run(['--version']), run(['auth', 'status'])]);
    const { loggedIn, authMethod } = parseObject(auth.stdout) ?? {};
    return {
      version: /\d+\.\d+\.\d+/.exec(version.stdout)?.[0] ?? null,
      isLoggedIn: typeof loggedIn === 'boolean' ? loggedIn : null,
      login: loggedIn && typeof authMethod === 'string' ? authMethod : null,
    };
  },

  command: ({ cwd, model, sessionId, instructions }) => ({
    args: [
      ...['-p', '--verbose', '--output-format', 'stream-json', '--input-format', 'stream-json'],
      ...['--permission-prompt-tool', 'stdio', '--permission-mode', 'default', '--settings', JSON.stringify(SETTINGS)],
      // The person's settings may hold their login or provider. A repository's could run hooks and start servers.
      ...['--setting-sources', 'user', '--strict-mcp-config'],
      // Leaving out the repository's settings drops its CLAUDE.md too. As an added folder, only that comes back.
      ...['--add-dir', cwd],
      // Naming Grep and Glob makes them exist; the ask rule still applies to them.
      ...['--allowedTools', 'Grep,Glob', '--disallowedTools', ABSENT_TOOLS.join(',')],
      ...[
        '--append-system-prompt',
        `${instructions}\nA folder may have a CLAUDE.md of its own; read it before you work there.`,
      ],
      ...(model ? [`--model=${model}`] : []),
      ...(sessionId ? ['--resume', sessionId] : []),
    ],
    env: {
      // The guards read a command's paths from the top of the worktree, so no earlier `cd` may last.
      CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
      CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
    },
  }),

  connect: (host, launch) => new ClaudeDriver(host, launch),
};
