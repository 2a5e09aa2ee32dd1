import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseObject } from '../../lib/text/lines.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { Launch } from '../contract.ts';
import { OWN_SERVER } from '../policy/tool-list.ts';
import { requireNoPlugins } from './plugins.ts';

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
      // A sub-agent's requests never reach us, and it would hang. Nor do questions.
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

export function agentFor({ isReadOnly, web }: Launch): keyof typeof AGENTS {
  if (!isReadOnly) return 'muxcrew';
  return web ? 'muxcrew-research' : 'muxcrew-plan';
}

/** All settings for one process, laid over any that the person passes the same way. No file of theirs is written. */
export function settingsFor(launch: Launch, env: Environment, extra: object): Environment {
  requireNoPlugins(launch);
  const theirs = parseObject(env.OPENCODE_CONFIG_CONTENT || '{}') as
    | { agent?: object; experimental?: object; instructions?: string[] }
    | undefined;
  if (!theirs)
    throw new Error('OPENCODE_CONFIG_CONTENT is not plain JSON, so muxcrew cannot add its own settings to it.');
  const instructions = join(launch.scratch, 'instructions.md');
  writeFileSync(instructions, launch.instructions);
  // Leaving out the repository's config leaves out its notes for agents too.
  const notes = ['AGENTS.md', 'CLAUDE.md']
    .map((name) => join(launch.cwd, name))
    .filter(existsSync)
    .slice(0, 1);
  const settings = {
    ...theirs,
    ...(launch.model && { model: launch.model }),
    default_agent: agentFor(launch),
    agent: { ...theirs.agent, ...AGENTS },
    instructions: [...(theirs.instructions ?? []), ...notes, instructions],
    experimental: { ...theirs.experimental, continue_loop_on_deny: true },
    ...extra,
  };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
    // Without it, only OpenCode's own provider has the tool for searching.
    ...(launch.web && { OPENCODE_ENABLE_EXA: '1' }),
    // A repository's config could allow tools and start servers.
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    // OpenCode also listens for HTTP on loopback, and without this for anyone.
    OPENCODE_SERVER_PASSWORD: randomBytes(24).toString('hex'),
  };
}
