import { parseObject } from '../../lib/text/lines.ts';
import type { Engine } from '../contract.ts';
import { versionIn } from '../describe.ts';
import { ClaudeDriver } from './driver.ts';

const STREAMING = ['-p', '--verbose', '--output-format', 'stream-json', '--input-format', 'stream-json'];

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
  can: { ask: true, resume: true, steer: true, reportCost: true, editCommand: true, plan: true, images: true },
  isCandidate: true,
  ownFolder: '.claude',
  testedVersion: '2.1.358',
  defaultModel: 'claude-opus-5-6',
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

  async probe({ run }) {
    const [version, auth] = await Promise.all([run(['--version']), run(['auth', 'status'])]);
    const { loggedIn, authMethod } = parseObject(auth.stdout) ?? {};
    return {
      version: versionIn(version.stdout),
      isLoggedIn: typeof loggedIn === 'boolean' ? loggedIn : null,
      login: loggedIn && typeof authMethod === 'string' ? authMethod : null,
    };
  },

  async models({ run }) {
    const request = { type: 'control_request', request_id: 'models', request: { subtype: 'initialize' } };
    const input = `${JSON.stringify(request)}\n`;
    const { stdout } = await run([...STREAMING, '--setting-sources', 'user', '--strict-mcp-config'], input);
    const answers = stdout
      .split('\n')
      .map((line) => parseObject(line) as { response?: { response?: { models?: { value: string }[] } } } | undefined);
    return answers.flatMap((answer) => answer?.response?.response?.models ?? []).map(({ value }) => value);
  },

  command: ({ cwd, model, sessionId, instructions, isReadOnly, web, mcpServers }) => ({
    args: [
      ...STREAMING,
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
      ...(isReadOnly ? ['--tools', `Read,Grep,Glob,AskUserQuestion${web ? ',WebSearch,WebFetch' : ''}`] : []),
      // The CLI expands their variables itself, so no key is put in an argument.
      ...(Object.keys(mcpServers).length > 0 ? ['--mcp-config', JSON.stringify({ mcpServers })] : []),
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

  // Left to itself, a conversation that began headless opens in the CLI's auto mode.
  takeOver: ({ sessionId }) => ({ args: ['--permission-mode', 'default', '--resume', sessionId ?? ''], env: {} }),

  connect: (host, launch) => new ClaudeDriver(host, launch),
};
