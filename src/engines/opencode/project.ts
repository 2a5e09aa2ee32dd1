import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readIfFile } from '../../lib/read-if-file.ts';
import type { Launch } from '../contract.ts';
import { listIn, parseSettings, prefixRule, serversIn, type Table, tableIn } from '../project-setup.ts';
import type { ProjectFiles } from '../setup-types.ts';

const PLUGIN_FOLDERS = ['.opencode/plugin', '.opencode/plugins'];
const CONFIGS = ['opencode.json', 'opencode.jsonc'].flatMap((name) => [name, `.opencode/${name}`]);

export const opencodeProject: ProjectFiles = {
  folder: '.opencode',
  personsFolder: ({ XDG_CONFIG_HOME, HOME }) => `${XDG_CONFIG_HOME || `${HOME}/.config`}/opencode`,
  notes: [['AGENTS.md', 'CLAUDE.md']],
  commands: ['.opencode', '~'].flatMap((folder) => [`${folder}/commands`, `${folder}/command`]),
  skills: ['.opencode/skills', '.opencode/skill'],
  agents: ['.opencode', '~'].flatMap((folder) => [`${folder}/agents`, `${folder}/agent`]),

  // It matches a file by its path from the job's own worktree. An exception to another rule must not reach that one.
  deniedBeside(rule, worktree) {
    const { tool, pattern, answer } = tableIn(rule);
    const isForFiles = (tool === 'read' || tool === 'edit') && !/^[/~]/.test(String(pattern));
    if (isForFiles) return [{ tool, pattern: `../${basename(worktree)}/${pattern}`, answer }];
    return answer === 'deny' ? [rule] : [];
  },

  forbiddenTo({ mode, disable, tools, permission }) {
    const rules = { ...tableIn(tools), ...tableIn(permission) };
    const isOff = (tool: string) => /^(false|deny)$/.test(String(rules[tool] ?? rules['*']));
    if (mode === 'primary' || disable === 'true') return undefined;
    return [...(isOff('edit') ? (['edit'] as const) : []), ...(isOff('bash') ? (['command'] as const) : [])];
  },

  readSettings({ read, list }) {
    const configs = CONFIGS.map((path) => parseSettings(path, read(path)));
    const merged = (key: string): Table => Object.assign({}, ...configs.map((config) => tableIn(config[key])));
    // A tool has one answer, or one for each pattern of its argument.
    const rules = Object.entries(merged('permission')).flatMap(([tool, given]) =>
      Object.entries(typeof given === 'string' ? { '*': given } : tableIn(given)).map(([pattern, answer]) => ({
        tool,
        pattern,
        answer,
      })),
    );
    const commands = (wanted: string) =>
      rules.flatMap(({ tool, pattern, answer }) =>
        tool === 'bash' && answer === wanted && pattern !== '*' ? pattern.replace(/ ?\*$/, '') : [],
      );
    const forbidding = rules.filter(({ tool }) => rules.some((one) => one.tool === tool && one.answer === 'deny'));
    const files = PLUGIN_FOLDERS.flatMap(list).filter((path) => /\.[jt]s$/.test(path));
    const packages = configs
      .flatMap(({ plugin }) => listIn(plugin))
      .filter((name) => /^[@\w][^:]*$/.test(String(name)));
    const formatters = Object.entries(merged('formatter')).filter(([, one]) => Array.isArray(tableIn(one).command));
    return {
      denied: forbidding.map(({ answer, ...rule }) => ({ ...rule, answer: answer === 'deny' ? answer : 'ask' })),
      alwaysAsk: commands('ask'),
      needsTrust: {
        rules: commands('allow').flatMap(prefixRule),
        hooks: Object.fromEntries(formatters),
        plugins: Object.fromEntries([
          ...files.map((path) => [path, read(path)]),
          ...packages.map((name) => [name, true]),
        ]),
        mcpServers: serversIn(merged('mcp')),
      },
    };
  },
};

/** OpenCode runs a worktree's plugins even with OPENCODE_DISABLE_PROJECT_CONFIG and OPENCODE_PURE set. */
export function pluginMasks({ cwd, allowsPlugins }: Launch): Record<string, string> {
  const exists = (path: string) => existsSync(join(cwd, path));
  // JSON can spell a key with escapes, so a config that has any is not given the benefit of the doubt.
  const namesPlugins = (path: string) => /"plugins?"\s*:|\\u00/.test(String(readIfFile(join(cwd, path))));
  const found = allowsPlugins ? [] : [...PLUGIN_FOLDERS.filter(exists), ...CONFIGS.filter(exists).filter(namesPlugins)];
  return Object.fromEntries(found.map((path) => [path, '{}']));
}
