import type { Policy, Rule } from '../policy/types.ts';
import { commandHooksIn, listIn, parseSettings, prefixRule, tableIn, textsIn, variablesIn } from '../project-setup.ts';
import type { ProjectFiles } from '../setup-types.ts';

const LOCAL = '.claude/settings.local.json';
const FILES = ['.claude/settings.json', LOCAL];
const PLUGINS_CAVEAT = "A plugin's language servers, and its hooks that no shell runs, are outside it.";
const ANY_ARGUMENTS = /(:| )\*$/;

export const claudeProject: ProjectFiles = {
  folder: '.claude',
  personsFolder: ({ CLAUDE_CONFIG_DIR, HOME }) => CLAUDE_CONFIG_DIR || `${HOME}/.claude`,
  keepsPersonsDenials: true,
  notes: [['CLAUDE.md'], ['CLAUDE.local.md']],
  commands: ['.claude/commands', '~/commands'],
  skills: ['.claude/skills'],
  agents: ['.claude/agents'],
  takesCopies: true,

  // Its paths are as in `.gitignore`, from the folder in which it starts. Two slashes begin a whole path.
  deniedBeside(rule, worktree) {
    const [, tool, path = ''] = /^(Read|Edit|Write)\((?!\/\/|~\/)(.+)\)$/s.exec(String(rule)) ?? [];
    if (!tool) return [rule];
    const below = /\/./.test(path) ? path.replace(/^\.?\//, '') : `**/${path}`;
    return [`${tool}(/${worktree.replace(/[*?[\]\\]/g, '\\$&')}/${below})`];
  },

  readSettings({ read }) {
    const [shared = {}, local = {}] = FILES.map((path) => parseSettings(path, read(path)));
    const listed = (kind: string, ...files: object[]) =>
      files.flatMap((file) => textsIn(tableIn(tableIn(file).permissions)[kind]));
    // Such a hook would answer a request in muxcrew's place.
    const [hooks = {}, localHooks = {}] = [shared, local].map((file) =>
      commandHooksIn(file.hooks, ['PermissionRequest']),
    );
    for (const [event, groups] of Object.entries(localHooks))
      hooks[event] = [...listIn(hooks[event]), ...listIn(groups)];
    const plugins = { ...tableIn(shared.enabledPlugins), ...tableIn(local.enabledPlugins) };
    const own = listed('allow', local).flatMap(toRules);
    return {
      // In the project's own file, one slash stands for the project's folder.
      denied: listed('deny', shared, local).map((rule) => rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, '$1(./')),
      alwaysAsk: listed('ask', shared, local).flatMap((rule) => commandOf(rule)?.replace(ANY_ARGUMENTS, '') ?? []),
      askBefore: listed('ask', shared, local).flatMap(toPathRule),
      ownRules: own.length > 0 ? { [LOCAL]: own } : undefined,
      needsTrust: {
        rules: listed('allow', shared).flatMap(toRules),
        hooks,
        plugins,
        caveat: Object.values(plugins).some(Boolean) ? PLUGINS_CAVEAT : undefined,
        env: variablesIn(shared.env),
      },
    };
  },
};

const commandOf = (rule: string) => /^Bash\((.+)\)$/s.exec(rule)?.[1];

function toRules(rule: string): Rule[] {
  const [command, host] = [commandOf(rule), /^WebFetch\(domain:(.+)\)$/.exec(rule)?.[1]];
  if (command)
    return ANY_ARGUMENTS.test(command)
      ? prefixRule(command.replace(ANY_ARGUMENTS, ''))
      : [{ type: 'command', command }];
  if (host) return [{ type: 'host', host }];
  return /^(Web(Fetch|Search)|mcp__[\w*-]+)$/.test(rule) ? [{ type: 'tool', tool: rule }] : [];
}

function toPathRule(rule: string): NonNullable<Policy['askBefore']> {
  const [, tool, pattern = '*'] = /^(Read|Edit|Write)(?:\((.+)\))?$/s.exec(rule) ?? [];
  return tool ? [{ kind: tool === 'Read' ? 'read' : 'edit', pattern: pattern.replace(/^\.\//, '/') }] : [];
}
