import { stripVTControlCharacters } from 'node:util';
import { parseObject } from '../../lib/text/lines.ts';
import { connectAcp } from '../acp/connect.ts';
import type { Dialect } from '../acp/dialect.ts';
import type { Cli, Engine, Launch } from '../contract.ts';
import { versionIn } from '../describe.ts';
import { conversations, copyConversation } from './conversations.ts';
import { opencodeProject, pluginMasks } from './project.ts';
import { selfTest } from './self-test.ts';
import { agentFor, settingsFor } from './settings.ts';

/** For every engine that is OpenCode. */
export const OPENCODE_FILES = {
  usesSandbox: true,
  privateFolders: [
    '~/.local/share/opencode',
    '$XDG_DATA_HOME/opencode',
    '~/.config/opencode',
    '$XDG_CONFIG_HOME/opencode',
  ],
  project: opencodeProject,
  masks: pluginMasks,
};

export const opencode: Engine = {
  id: 'opencode',
  name: 'OpenCode',
  program: 'opencode',
  can: { ask: true, resume: true, steer: false, reportCost: true, editCommand: false, plan: true, images: true },
  isCandidate: true,
  ...OPENCODE_FILES,
  selfTest,
  testedVersion: '1.19.5',
  installHint: 'Run: npm install -g opencode-ai',
  loginHint: 'Run: opencode auth login',
  parentMarkers: ['OPENCODE', 'OPENCODE_PID', 'OPENCODE_SERVER_PASSWORD'],

  async probe(cli) {
    // One after another: on a first start, two at once race to set up OpenCode's database.
    const version = versionIn((await cli.run(['--version'])).stdout);
    const logins = readLogins((await cli.run(['providers', 'list'])).stdout);
    // Its free hosted models are always listed, and prove nothing.
    const listed =
      logins.length > 0
        ? []
        : (await listModels(cli)).map((model) => model.split('/')[0]).filter((name) => name !== 'opencode');
    const providers = [...logins, ...[...new Set(listed)].map((name) => `${name} (config)`)];
    return { version, isLoggedIn: providers.length > 0, login: providers.join(', ') || null };
  },

  models: listModels,
  modelsByPrice,
  conversations,
  copyConversation,
  command: (launch, env) => ({
    args: ['acp', '--print-logs', '--log-level', 'ERROR'],
    env: settingsFor(launch, env, {}),
  }),
  connect: (host, launch, env) =>
    connectAcp(host, launch, env, {
      ...dialectFor(launch),
      hasSubAgents: !launch.isReadOnly,
      sharesServers: true,
      limitsByModel: true,
      errorIn,
    }),
  takeOver: (launch, env) => ({ args: ['--session', launch.sessionId ?? ''], env: settingsFor(launch, env, {}) }),
};

export function dialectFor(launch: Launch): Dialect {
  return { hasInstructions: true, mode: agentFor(launch), asksEarly: true, countsLastStepOnly: true };
}

/** The small model only writes titles. */
const errorIn = (log: string) =>
  /stream error.*small=false.*?error[\w.]*="(?:\w+Error: )?((?:[^"\\]|\\.)*)"/.exec(log)?.[1];

async function listModels({ run }: Cli): Promise<string[]> {
  return (await run(['models'])).stdout.split('\n').filter((line) => /^\S+\/\S+$/.test(line));
}

interface ListedModel {
  id: string;
  providerID: string;
  cost?: { output?: number };
  capabilities?: { toolcall?: boolean };
}

async function modelsByPrice({ run }: Cli): Promise<string[]> {
  const entries = (await run(['models', '--verbose'])).stdout.match(/^\{$.*?^\}$/gms) ?? [];
  const price = ({ cost }: ListedModel) => cost?.output ?? 0;
  return entries
    .flatMap((entry) => (parseObject(entry) as ListedModel | undefined) ?? [])
    .filter((model) => model.capabilities?.toolcall && price(model) > 0)
    .sort((a, b) => price(a) - price(b))
    .map(({ providerID, id }) => `${providerID}/${id}`);
}

/** Each provider's line ends in its kind of login, or in the name of the variable that holds its key. */
function readLogins(listing: string): string[] {
  const lines = [...stripVTControlCharacters(listing).matchAll(/^●\s+(.+) (\S+)$/gm)];
  return lines.map(([, name, kind = '']) => `${name} (${/^[A-Z\d_]+$/.test(kind) ? 'environment' : kind})`);
}
