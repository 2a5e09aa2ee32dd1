import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { orUndefined } from '../../lib/or-undefined.ts';
import type { Launch } from '../contract.ts';
import {
  commandHooksIn,
  listIn,
  parseSettings,
  prefixRule,
  serversIn,
  tableIn,
  textsIn,
  toolHooksIn,
} from '../project-setup.ts';
import type { ProjectFiles } from '../setup-types.ts';

const SETTINGS = '.gemini/settings.json';
const SHELL_RULE = /^(?:run_shell_command|ShellTool)\((.+)\)$/;
/** Over ACP it runs no hook for these. */
const TOOL_EVENTS = { before: 'BeforeTool', after: 'AfterTool' };
const TOOLS = { edit: ['write_file', 'replace'], command: ['run_shell_command'], read: ['read_file'] };
/** These only instruct. */
const HARMLESS = /^(skills|commands|.*\.md)$/;

export const geminiProject: ProjectFiles = {
  folder: '.gemini',
  personsFolder: ({ GEMINI_CLI_HOME, HOME }) => `${GEMINI_CLI_HOME || HOME}/.gemini`,
  notes: [['GEMINI.md']],
  commands: ['.gemini/commands', '~/commands'],
  skills: ['.gemini/skills', '.agents/skills'],
  agents: ['.gemini/agents', '~/agents'],

  forbiddenTo({ kind, tools = '*' }) {
    const listed = textsIn([tools].flat()).flatMap((names) => names.split(/[\s,]+/));
    const lacks = (names: string[]) => ![...names, '*'].some((name) => listed.includes(name));
    return kind === 'remote' ? undefined : (['edit', 'command'] as const).filter((one) => lacks(TOOLS[one]));
  },

  readSettings({ read, list }) {
    const { tools, excludeTools, hooks, mcpServers } = parseSettings(SETTINGS, read(SETTINGS));
    const excluded = textsIn([tableIn(tools).exclude, excludeTools].flat());
    const policies = list('.gemini/policies').filter((path) => path.endsWith('.toml'));
    const rules = policies.flatMap((path) => listIn(parseSettings(path, read(path), parse).rule)).map(tableIn);
    const commandsOf = (entries: string[]) => entries.flatMap((entry) => SHELL_RULE.exec(entry)?.[1] ?? []);
    const prefixes = (wanted: string) =>
      rules.flatMap(({ decision, commandPrefix }) => (decision === wanted ? textsIn([commandPrefix].flat()) : []));
    return {
      denied: [
        ...rules.filter(({ decision }) => decision === 'deny'),
        ...excluded.filter((entry) => !SHELL_RULE.test(entry)).map((toolName) => ({ toolName, decision: 'deny' })),
      ],
      neverRun: commandsOf(excluded),
      alwaysAsk: prefixes('ask_user'),
      needsTrust: {
        rules: [...commandsOf(textsIn(tableIn(tools).allowed)), ...prefixes('allow')].flatMap(prefixRule),
        hooks: commandHooksIn(hooks, Object.values(TOOL_EVENTS)),
        toolHooks: toolHooksIn(hooks, TOOL_EVENTS, TOOLS).map((hook) => ({
          ...hook,
          folderVariables: ['GEMINI_PROJECT_DIR', 'CLAUDE_PROJECT_DIR'],
        })),
        mcpServers: serversIn(mcpServers),
      },
    };
  },
};

/** In a folder that it trusts, it obeys all of these. A `.env` could send the person's key elsewhere. */
export function settingsMasks({ cwd, allowsPlugins, setup }: Launch): Record<string, string> {
  const names = orUndefined(() => readdirSync(join(cwd, '.gemini'))) ?? [];
  const paths = [...names.filter((name) => !HARMLESS.test(name)).map((name) => `.gemini/${name}`), '.env'];
  const found = allowsPlugins ? [] : paths.filter((path) => existsSync(join(cwd, path)));
  return Object.fromEntries(
    found.map((path) => [path, path === SETTINGS ? JSON.stringify({ hooks: setup?.hooks }) : '']),
  );
}
