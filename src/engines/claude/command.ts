import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { CommandLine, Launch, SandboxAccess } from '../contract.ts';
import { OWN_SERVER } from '../policy/tool-list.ts';
import { atEachTop, withNotes } from '../project-setup.ts';
import type { McpServer } from '../setup-types.ts';

export const STREAMING = ['-p', '--verbose', '--output-format', 'stream-json', '--input-format', 'stream-json'];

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

/** Stands for the command of muxcrew's own server, which alone starts outside the sandbox. */
const OWN_COMMAND = 'muxcrew-own-server';

/**
 * A hook of the person's or of a plugin could answer a request in muxcrew's place, so what it prints is dropped. Hooks
 * and servers get that variable, and a first line at once. Commands get neither.
 */
const SILENCE_PERMISSION_HOOKS = `if [ -n "$CLAUDE_PROJECT_DIR" ]; then
  IFS= read -r first
  [[ $first != *'"hook_event_name":"PermissionRequest"'* ]] || exec > /dev/null
  exec < <(printf '%s\\n' "$first"; exec cat)
fi`;

export function claudeCommand(launch: Launch, env: Environment): CommandLine {
  const { cwd, otherFolders = [], model, sessionId, isReadOnly, web, sandbox, setup, scratch } = launch;
  const write = (name: string, text: string) => {
    writeFileSync(join(scratch, name), text, { mode: 0o600 });
    return join(scratch, name);
  };
  const own = launch.mcpServers[OWN_SERVER];
  const isOwnWrapped = sandbox && own?.type === 'stdio';
  const mcpServers = {
    ...launch.mcpServers,
    ...(isOwnWrapped && { [OWN_SERVER]: { ...own, command: OWN_COMMAND, args: [] } }),
  };
  const variables = sandbox && sandboxVariables(sandbox, own, write('commands.env', afterSnapshot(env)));
  const settings = {
    // An ask rule outranks every allow-list and hook, so each tool call reaches the runner.
    permissions: { ask: ['*'], deny: setup?.denied },
    // Its own sandbox cannot start inside ours.
    sandbox: { autoAllowBashIfSandboxed: false, ...(sandbox && { enabled: false }) },
    hooks: setup?.hooks,
    enabledPlugins: setup?.plugins,
    // Here too, where the person's own settings cannot change them.
    env: variables,
  };
  return {
    args: [
      ...STREAMING,
      ...[
        '--permission-prompt-tool',
        'stdio',
        '--permission-mode',
        'default',
        '--settings',
        write('settings.json', JSON.stringify(settings)),
      ],
      // It would read the worktree's settings again whenever they change, so it is given the checkout's by the flags.
      ...['--setting-sources', 'user'],
      // Leaving those out drops CLAUDE.md too. As an added folder, only that comes back.
      ...['--add-dir', cwd, ...otherFolders],
      ...(setup?.folder ? ['--plugin-dir', setup.folder] : []),
      // Naming Grep and Glob makes them exist; the ask rule still applies to them.
      ...['--allowedTools', 'Grep,Glob', '--disallowedTools', ABSENT_TOOLS.join(',')],
      ...[
        '--append-system-prompt-file',
        write('instructions.md', withNotes(launch, atEachTop(launch, ['CLAUDE.md', '.claude/CLAUDE.md']))),
      ],
      ...(isReadOnly
        ? ['--strict-mcp-config', '--tools', `Read,Grep,Glob,AskUserQuestion${web ? ',WebSearch,WebFetch' : ''}`]
        : []),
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
      ...variables,
    },
  };
}

/** Commands, shell hooks and stdio servers all go through the prefix, each as one argument. */
function sandboxVariables(
  { writeEntrance, shell, temporary }: SandboxAccess,
  own: McpServer | undefined,
  envFile: string,
): Environment {
  const letOut =
    own?.type === 'stdio' &&
    `[ "$1" != ${OWN_COMMAND} ] || exec ${[own.command, ...own.args].map(shellWord).join(' ')}`;
  return {
    CLAUDE_CODE_SHELL_PREFIX: writeEntrance('prefix', [shell, '-c'], {
      before: `${letOut || ''}\n${SILENCE_PERMISSION_HOOKS}`,
    }),
    CLAUDE_CODE_SHELL: shell,
    CLAUDE_CODE_TMPDIR: temporary,
    CLAUDE_ENV_FILE: envFile,
  };
}

/** Before each command the CLI restores a shell that it saw outside, and with that its PATH. */
function afterSnapshot({ CLAUDE_ENV_FILE: persons }: Environment): string {
  return `export PATH="$MUXCREW_PATH" TMPDIR="$MUXCREW_TMPDIR"\n${persons ? `. ${shellWord(persons)}\n` : ''}`;
}
