import { parseObject } from '../../lib/text/lines.ts';
import type { Engine } from '../contract.ts';
import { versionIn } from '../describe.ts';
import { claudeCommand, STREAMING } from './command.ts';
import { conversations, copyConversation } from './conversations.ts';
import { ClaudeDriver } from './driver.ts';
import { claudeProject } from './project.ts';
import { selfTest } from './self-test.ts';

export const claude: Engine = {
  id: 'claude',
  name: 'Claude Code',
  program: 'claude',
  can: { ask: true, resume: true, steer: true, reportCost: true, editCommand: true, plan: true, images: true },
  isCandidate: true,
  ownFolder: '.claude',
  usesSandbox: true,
  privateFolders: ['~/.claude', '~/.claude.json', '~/.claude.json.backup', '$CLAUDE_CONFIG_DIR'],
  project: claudeProject,
  selfTest,
  testedVersion: '2.1.358',
  defaultModel: 'claude-opus-5-6',
  modelAliases: ['opus', 'sonnet', 'haiku'],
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

  conversations,
  copyConversation,
  command: claudeCommand,

  // Left to itself, a conversation that began headless opens in the CLI's auto mode.
  takeOver: ({ sessionId, otherFolders = [] }) => ({
    args: [
      ...otherFolders.flatMap((folder) => ['--add-dir', folder]),
      '--permission-mode',
      'default',
      '--resume',
      sessionId ?? '',
    ],
    env: { ...(otherFolders.length > 0 && { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' }) },
  }),

  connect: (host, launch) => new ClaudeDriver(host, launch),
};
