import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Environment } from '../../system/process/environment.ts';
import { connectAcp } from '../acp/connect.ts';
import type { Dialect } from '../acp/dialect.ts';
import type { Engine, Launch, SandboxAccess } from '../contract.ts';
import { warningEvent } from '../events.ts';
import { OWN_SERVER } from '../policy/tool-list.ts';
import { atEachTop, listOfSkills, tableIn, withNotes } from '../project-setup.ts';
import { conversations, copyConversation } from './conversations.ts';
import { LOGIN_HINT, probeGemini } from './probe.ts';
import { geminiProject, settingsMasks } from './project.ts';
import { selfTest } from './self-test.ts';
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

const DIALECT: Dialect = {
  commandOf({ title, content }) {
    const note =
      content
        ?.map((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : ''))
        .join('') ?? '';
    return { command: title ?? '', cwd: /^\[(?:in|current working directory) (.+?)\]( |$)/.exec(note)?.[1] };
  },
  tokensOf,
  limitsByModel: true,
  toolOf: ({ toolCallId }) => /^(mcp_.+?)__mcp_/.exec(toolCallId)?.[1],
};

export const gemini: Engine = {
  id: 'gemini',
  name: 'Gemini CLI',
  program: 'gemini',
  can: { ask: true, resume: true, steer: false, reportCost: false, editCommand: false, plan: true, images: true },
  isCandidate: true,
  usesSandbox: true,
  privateFolders: ['~/.gemini', '$GEMINI_CLI_HOME/.gemini'],
  project: geminiProject,
  masks: settingsMasks,
  selfTest,
  testedVersion: '0.72.0',
  installHint: 'Run: npm install -g @google/gemini-cli',
  loginHint: LOGIN_HINT,
  parentMarkers: ['GEMINI_CLI', 'GEMINI_CLI_NO_RELAUNCH'],

  probe: probeGemini,
  conversations,
  copyConversation,

  models: async ({ run }) =>
    [...(await run(['--list-models'])).stdout.matchAll(/^(\S+) \(/gm)].flatMap(([, id]) => id ?? []),

  command: (launch, env) => ({
    args: [
      '--acp',
      '--approval-mode',
      'default',
      '--policy',
      writePolicy(launch),
      ...(launch.isReadOnly
        ? [`--allowed-mcp-server-names=${OWN_SERVER in launch.mcpServers ? OWN_SERVER : 'none'}`]
        : []),
      ...including(launch.otherFolders),
      ...including(launch.readable),
      ...including(launch.sandbox && [launch.sandbox.temporary]),
      ...(launch.model ? [`--model=${launch.model}`] : []),
    ],
    env: {
      NO_BROWSER: 'true',
      GEMINI_CLI_TRUST_WORKSPACE: String(mayTrust(launch)),
      ...loadingOwnVariables(launch, env),
      ...(launch.sandbox && sandboxVariables(launch.sandbox, env)),
    },
  }),

  connect(host, launch, env) {
    const isTrusted = mayTrust(launch);
    if (!isTrusted && Object.keys(launch.mcpServers).length > 0) host.emit(warningEvent(NO_SERVERS));
    const instructions = isTrusted
      ? withNotes(launch, atEachTop(launch, ['GEMINI.md']))
      : withNotes(launch) + listOfSkills(launch);
    return connectAcp(host, { ...launch, instructions }, env, {
      ...DIALECT,
      hasSubAgents: isTrusted && !launch.isReadOnly,
    });
  },

  takeOver: ({ sessionId, otherFolders }) => ({
    args: [...including(otherFolders), '--skip-trust', '--resume', sessionId ?? ''],
    env: {},
  }),
};

const including = (folders: string[] = []) => folders.flatMap((folder) => ['--include-directories', folder]);

const NO_SERVERS =
  "Gemini CLI starts MCP servers only in a folder that it trusts, and would then obey this repository's .gemini or .env, so it has none. If you trust those: muxcrew config set --project allow_cli_plugins true";

/** It loads servers, skills and hooks only in a folder that it trusts. */
function mayTrust(launch: Launch): boolean {
  return launch.sandbox?.isMasked === true || Object.keys(settingsMasks(launch)).length === 0;
}

/** A repository's files, or our distrust of them, would keep it from ~/.gemini/.env. Its own process loads that first. */
function loadingOwnVariables(
  launch: Launch,
  { GEMINI_CLI_HOME, HOME = '', NODE_OPTIONS = '' }: Environment,
): Environment {
  const own = join(GEMINI_CLI_HOME || HOME, '.gemini', '.env');
  if (Object.keys(settingsMasks(launch)).length === 0 || !existsSync(own)) return {};
  const script = join(launch.scratch, 'own-variables.cjs');
  writeFileSync(
    script,
    `process.env.NODE_OPTIONS = ${JSON.stringify(NODE_OPTIONS)};\nprocess.loadEnvFile(${JSON.stringify(own)});\n`,
  );
  return { NODE_OPTIONS: `--require ${JSON.stringify(script)} ${NODE_OPTIONS}` };
}

/** It runs commands and hooks with the first bash on the PATH, and has that write a file in its temporary folder. */
function sandboxVariables({ writeEntrance, temporary }: SandboxAccess, { PATH = '' }: Environment): Environment {
  return { PATH: [dirname(writeEntrance('shell/bash', ['bash'])), PATH].join(delimiter), TMPDIR: temporary };
}

// Its plan mode is no help: a plan can leave it.
function writePolicy({ scratch, isReadOnly, web, privatePaths, setup }: Launch): string {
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
  const denied = setup?.denied?.map((one) => stringify({ rule: [{ ...tableIn(one), priority: 999 }] })) ?? [];
  writeFileSync(file, [...rules, ...denied].join('\n'));
  return file;
}
