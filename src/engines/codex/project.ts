import { parse } from 'smol-toml';
import { parseSettings, prefixRule, serversIn, toolHooksIn } from '../project-setup.ts';
import type { ProjectFiles } from '../setup-types.ts';

const CONFIG = '.codex/config.toml';
const HOOKS = '.codex/hooks.json';
/** Codex itself would run them outside the sandbox. */
const TOOL_EVENTS = { before: 'PreToolUse', after: 'PostToolUse' };
const TOOLS = { edit: ['apply_patch', 'Edit', 'Write'], command: ['Bash'] };

export const codexProject: ProjectFiles = {
  folder: '.codex',
  personsFolder: ({ CODEX_HOME, HOME }) => CODEX_HOME || `${HOME}/.codex`,
  notes: [['AGENTS.override.md', 'AGENTS.md']],
  commands: ['.codex/prompts', '~/prompts'],
  skills: ['.agents/skills', '.codex/skills'],
  agents: ['.codex/agents'],

  readSettings({ read, list }) {
    const rules = list('.codex/rules')
      .filter((path) => path.endsWith('.rules'))
      .flatMap((path) => rulesIn(read(path) ?? ''));
    const config = parseSettings(CONFIG, read(CONFIG), parse);
    const decided = (wanted: string) =>
      rules.flatMap(({ decision, commands }) => (decision === wanted ? commands : []));
    return {
      neverRun: decided('forbidden'),
      alwaysAsk: decided('prompt'),
      needsTrust: {
        rules: decided('allow').flatMap(prefixRule),
        mcpServers: serversIn(config.mcp_servers),
        toolHooks: [config, parseSettings(HOOKS, read(HOOKS))].flatMap(({ hooks }) =>
          toolHooksIn(hooks, TOOL_EVENTS, TOOLS),
        ),
      },
    };
  },
};

/** Each `prefix_rule(pattern = [...], decision = "...")`. A word of a pattern may be a list of choices. */
function rulesIn(text: string): { decision: string; commands: string[] }[] {
  const calls = text
    .replace(/^\s*#.*/gm, '')
    .split(/\bprefix_rule\s*\(/)
    .slice(1);
  return calls.map((call) => {
    const pattern = /\bpattern\s*=\s*\[((?:[^[\]]|\[[^[\]]*\])*)\]/.exec(call)?.[1] ?? '';
    const choices = (pattern.match(/\[[^\]]*\]|"[^"]*"|'[^']*'/g) ?? []).map((word) =>
      Array.from(word.matchAll(/"([^"]*)"|'([^']*)'/g), ([, double, single]) => double ?? single ?? ''),
    );
    const commands = choices.reduce(
      (starts, words) => starts.flatMap((start) => words.map((word) => `${start} ${word}`.trim())).slice(0, 1000),
      [''],
    );
    return { decision: /\bdecision\s*=\s*["'](\w+)/.exec(call)?.[1] ?? 'allow', commands: commands.filter(Boolean) };
  });
}
