import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { installed } from '../../install.ts';
import { parseObject } from '../../lib/text/lines.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { Launch, SandboxAccess } from '../contract.ts';
import { OWN_SERVER } from '../policy/tool-list.ts';
import type { Table } from '../project-setup.ts';
import { listOfSkills, tableIn, textsIn, withNotes } from '../project-setup.ts';
import { pluginMasks } from './project.ts';

const READING = {
  '*': 'deny',
  read: 'ask',
  grep: 'ask',
  glob: 'ask',
  external_directory: 'allow',
  [`${OWN_SERVER}_*`]: 'ask',
};

/** Rules on an agent of our own outrank any at the top level. The last rule that fits counts. */
const AGENTS = {
  muxcrew: {
    mode: 'primary',
    permission: {
      '*': 'ask',
      // The call itself is asked about right after.
      external_directory: 'allow',
      todowrite: 'allow',
      skill: 'allow',
      // The runner has a limit of its own on repeats.
      doom_loop: 'allow',
      // The requests of its own sub-agents never reach us, and they would hang. Nor do questions.
      task: 'deny',
      question: 'deny',
      plan_enter: 'deny',
      plan_exit: 'deny',
    },
  },
  // OpenCode's own plan agent can still write through the shell.
  'muxcrew-plan': {
    mode: 'primary',
    permission: READING,
  },
  'muxcrew-research': { mode: 'primary', permission: { ...READING, websearch: 'ask', webfetch: 'ask' } },
};

/** Naming any formatter switches all of these on. */
const BUILT_IN_FORMATTERS =
  `gofmt mix prettier oxfmt biome zig clang-format ktlint ruff air uv rubocop standardrb htmlbeautifier
dart ocamlformat terraform latexindent gleam shfmt nixfmt rustfmt pint ormolu cljfmt dfmt`.split(/\s/);

export function agentFor({ isReadOnly, web }: Launch): keyof typeof AGENTS {
  if (!isReadOnly) return 'muxcrew';
  return web ? 'muxcrew-research' : 'muxcrew-plan';
}

/** All settings for one process, laid over any that the person passes the same way. No file of theirs is written. */
export function settingsFor(launch: Launch, env: Environment, extra: object): Environment {
  const { sandbox, setup } = launch;
  const [unmasked] = sandbox?.isMasked ? [] : Object.keys(pluginMasks(launch));
  if (unmasked)
    throw new Error(
      `OpenCode would run the plugins in this repository's ${unmasked} without asking, and only the sandbox on Linux can keep it from that. Use another engine, or if you trust them: muxcrew config set --project allow_cli_plugins true`,
    );
  const theirs = parseObject(env.OPENCODE_CONFIG_CONTENT || '{}') as
    | { agent?: object; experimental?: object; instructions?: string[]; plugin?: string[] }
    | undefined;
  if (!theirs)
    throw new Error('OPENCODE_CONFIG_CONTENT is not plain JSON, so muxcrew cannot add its own settings to it.');
  const instructions = join(launch.scratch, 'instructions.md');
  writeFileSync(instructions, withNotes(launch) + listOfSkills(launch));
  const shell = sandbox?.writeEntrance(basename(sandbox.shell), [sandbox.shell]);
  const name = agentFor(launch);
  const settings = {
    ...theirs,
    ...(launch.model && { model: launch.model }),
    default_agent: name,
    agent: {
      ...theirs.agent,
      ...AGENTS,
      [name]: { ...AGENTS[name], permission: withDenied(AGENTS[name].permission, setup?.denied) },
    },
    ...(sandbox &&
      setup?.plugins &&
      !launch.allowsPlugins && {
        plugin: [...(theirs.plugin ?? []), bridgeTo(setup.plugins, sandbox, launch.scratch)],
      }),
    // Language servers, snapshots and its own formatters would run the worktree's code outside the sandbox.
    ...(sandbox && { shell, lsp: false, snapshot: false, formatter: formattersIn(sandbox, setup?.hooks) }),
    instructions: [...(theirs.instructions ?? []), instructions],
    experimental: { ...theirs.experimental, continue_loop_on_deny: true },
    ...extra,
  };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
    ...(shell && { SHELL: shell }),
    // Without it, only OpenCode's own provider has the tool for searching.
    ...(launch.web && { OPENCODE_ENABLE_EXA: '1' }),
    // A repository's config could allow tools and start servers.
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    // OpenCode also listens for HTTP on loopback, and without this for anyone.
    OPENCODE_SERVER_PASSWORD: randomBytes(24).toString('hex'),
  };
}

/** Later rules outrank earlier ones, so a tool that the project forbids moves to the end. What we deny stays denied. */
function withDenied(own: Record<string, string>, denied: unknown[] = []): Table {
  const permission: Table = { ...own };
  for (const { tool, pattern, answer } of denied as { tool: string; pattern: string; answer: string }[]) {
    const usual = own[tool] ?? own['*'];
    const patterns = { '*': usual, ...tableIn(permission[tool]), [withoutSubstitutions(pattern)]: answer };
    if (usual === 'deny' || tool === '*' || (pattern === '*' && answer !== 'deny')) continue;
    delete permission[tool];
    permission[withoutSubstitutions(tool)] = patterns;
  }
  return permission;
}

/** OpenCode would put a file or a variable in the place of `{file:…}` and `{env:…}`, and show its rules to the model. */
const withoutSubstitutions = (pattern: string) => pattern.replace(/\{(env|file):[^}]*\}?/g, '*');

/** The entry for the plugin by which the project's own run in the sandbox. Those install what they import, as in OpenCode. */
function bridgeTo(plugins: Table, { writeEntrance }: SandboxAccess, scratch: string): [string, object] {
  const bun = ['env', 'BUN_BE_BUN=1', 'opencode', '--install=fallback', '--no-env-file', '--config=/dev/null'];
  const entrance = writeEntrance('plugins', [...bun, installed('dist', 'opencode-host.mjs')], { explains: false });
  const file = join(scratch, 'plugins.json');
  writeFileSync(file, JSON.stringify({ entrance, plugins }));
  return [pathToFileURL(installed('dist', 'opencode-bridge.mjs')).href, { file }];
}

function formattersIn({ writeEntrance }: SandboxAccess, formatters: Table = {}): Table | false {
  const own = Object.entries(formatters).map(([name, given]) => {
    const { command, extensions, disabled } = tableIn(given);
    return [
      `muxcrew-${name}`,
      { extensions, disabled, command: [writeEntrance('formatter', [], { explains: false }), ...textsIn(command)] },
    ];
  });
  const builtIn = BUILT_IN_FORMATTERS.map((name) => [name, { disabled: true }]);
  return own.length > 0 && Object.fromEntries([...builtIn, ...own]);
}
