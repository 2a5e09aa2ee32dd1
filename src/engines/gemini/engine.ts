import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectAcp } from '../acp/connect.ts';
import { ACP_HELLO, type Dialect } from '../acp/dialect.ts';
import type { Engine, Launch } from '../contract.ts';
import { pluginRefusal, pointToNotes, versionIn } from '../describe.ts';
import { OWN_SERVER } from '../policy/tool-list.ts';
import { tokensOf } from './tokens.ts';

const READING_TOOLS = ['read_file', 'read_many_files', 'list_directory', 'glob', 'grep_search'];
const PAST_IGNORE_RULES = '"no_ignore":true|"respect_git_ignore":false';
const WEB_TOOLS = ['google_web_search', 'web_fetch'];
/** These change the mode, start a sub-agent whose requests we would not see, or need the CLI's own screen. */
const ABSENT_TOOLS = [
  'enter_plan_mode',
  'exit_plan_mode',
  'invoke_agent',
  'codebase_investigator',
  'generalist',
  'cli_help',
  'ask_user',
];
// A trusted folder's settings could run hooks, and its .env could send the key elsewhere.
const UNTRUSTED = { GEMINI_CLI_TRUST_WORKSPACE: 'false', NO_BROWSER: 'true' };

const DIALECT: Dialect = {
  commandOf({ title, content }) {
    const note =
      content
        ?.map((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : ''))
        .join('') ?? '';
    return { command: title ?? '', cwd: /^\[(?:in|current working directory) (.+?)\]( |$)/.exec(note)?.[1] };
  },
  tokensOf,
  toolOf: ({ toolCallId }) => /^(mcp_.+?)__mcp_/.exec(toolCallId)?.[1],
};

export const gemini: Engine = {
  id: 'gemini',
  name: 'Gemini CLI',
  program: 'gemini',
  can: { ask: true, resume: true, steer: false, reportCost: false, editCommand: false, plan: true, images: true },
  isCandidate: true,
  testedVersion: '0.72.0',
  installHint: 'Run: npm install -g @google/gemini-cli',
  loginHint: 'Run gemini once and sign in, or set GEMINI_API_KEY.',
  parentMarkers: ['GEMINI_CLI', 'GEMINI_CLI_NO_RELAUNCH'],

  // It has no command that tells of its login, but opening a session fails without one.
  async probe({ run, call, cwd }) {
    const calls = [
      { method: 'initialize', params: ACP_HELLO },
      { method: 'session/new', params: { cwd, mcpServers: [] } },
    ];
    const [{ stdout }, answer] = await Promise.all([
      run(['--version']),
      call({ args: ['--acp'], env: UNTRUSTED }, calls),
    ]);
    return {
      version: versionIn(stdout),
      isLoggedIn: answer ? !answer.error : null,
      login: answer?.result ? 'Google' : null,
    };
  },

  models: async ({ run }) =>
    [...(await run(['--list-models'])).stdout.matchAll(/^(\S+) \(/gm)].flatMap(([, id]) => id ?? []),

  command: (launch) => ({
    args: [
      '--acp',
      '--approval-mode',
      'default',
      '--policy',
      writePolicy(launch),
      ...(launch.isReadOnly
        ? [`--allowed-mcp-server-names=${OWN_SERVER in launch.mcpServers ? OWN_SERVER : 'none'}`]
        : []),
      ...(launch.readable ?? []).flatMap((folder) => ['--include-directories', folder]),
      ...(launch.model ? [`--model=${launch.model}`] : []),
    ],
    env: { ...UNTRUSTED, ...(needsTrust(launch) && { GEMINI_CLI_TRUST_WORKSPACE: 'true' }) },
  }),

  connect(host, launch, env) {
    const instructions = launch.instructions + pointToNotes(launch.cwd, 'GEMINI.md');
    return connectAcp(host, { ...launch, instructions }, env, DIALECT);
  },

  takeOver: ({ sessionId }) => ({ args: ['--skip-trust', '--resume', sessionId ?? ''], env: {} }),
};

/** It starts MCP servers only in a folder that it trusts. */
function needsTrust({ cwd, mcpServers, allowsPlugins }: Launch): boolean {
  if (Object.keys(mcpServers).length === 0) return false;
  if (allowsPlugins || !['.gemini', '.env'].some((name) => existsSync(join(cwd, name)))) return true;
  throw pluginRefusal(
    "Gemini CLI starts MCP servers only in a folder that it trusts, and would then obey this repository's .gemini or .env.",
  );
}

// Its plan mode is no help: a plan can leave it.
function writePolicy({ scratch, isReadOnly, web, privatePaths }: Launch): string {
  const rule = (tools: string[] | '*', decision: string, priority: number) =>
    `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "${decision}"\npriority = ${priority}\n`;
  const rules = isReadOnly
    ? [
        rule('*', 'deny', 997),
        rule([...READING_TOOLS, ...(web ? WEB_TOOLS : [])], 'ask_user', 998),
        // It keeps ignored files from its tools unless told not to, and its requests do not say when it is.
        ...(privatePaths ? [`${rule('*', 'deny', 999)}argsPattern = '${PAST_IGNORE_RULES}'\n`] : []),
        // Over ACP, a rule for one server never fits its calls. Only ours is started.
        `${rule('*', 'ask_user', 998)}mcpName = "*"\n`,
      ]
    : [
        rule('*', 'ask_user', 998),
        rule([...ABSENT_TOOLS, ...(web === false ? ['google_web_search'] : [])], 'deny', 999),
      ];
  const file = join(scratch, 'policy.toml');
  writeFileSync(file, rules.join('\n'));
  return file;
}
