import { execa } from 'execa';
import { HomeConfig } from '../../../core/config/home-config.ts';
import type { HomeSettings } from '../../../core/config/schema.ts';
import { PLATFORMS } from '../../../daemon/bot-supervisor/platforms.ts';
import { gapsInSetup } from '../../../daemon/bot-supervisor/status.ts';
import { takeTokens, tokensOf } from '../../../daemon/bot-supervisor/tokens.ts';
import { Registry } from '../../../engines/plugin-api/registry.ts';
import { faultOfParsers } from '../../../knowledge/search/code/parsers.ts';
import { loadRuntime } from '../../../knowledge/search/embedder.ts';
import { findModel } from '../../../knowledge/search/model-files.ts';
import { messageOf } from '../../../lib/refusal.ts';
import { chooseInstall, clusterProcess, requireUserNamespace } from '../../../system/db/cluster.ts';
import { awaitAnswer, connect } from '../../../system/db/open.ts';
import { hasIdentity } from '../../../system/git/commit.ts';
import type { Home } from '../../../system/home/paths.ts';
import { databaseUrlOf } from '../../../system/home/service-environment.ts';
import { type Environment, inheritable } from '../../../system/process/environment.ts';
import { requireVersion } from '../../../system/process/versions.ts';
import { sandboxFault } from '../../../system/sandbox/probe.ts';
import { describeHost, faultsOf, type HostView } from '../../shared/hosts.ts';
import { socketClient } from '../../shared/socket-client.ts';
import { askAddedHosts } from './added-hosts.ts';
import { type Check, tryEngines } from './doctor-engines.ts';

/** Tries everything that muxcrew depends on. It starts no daemon. */
export async function runChecks(home: Home, callerEnv: Environment, testsEngines: boolean): Promise<Check[]> {
  const rest = { ...callerEnv };
  const tokens = takeTokens(rest);
  const env = inheritable(
    rest,
    new Registry().engines.flatMap((engine) => engine.parentMarkers),
  );
  const checks = await Promise.all([
    attempt('git', () => requireVersion('git', env)),
    attempt('tmux', () => requireVersion('tmux', env)),
    attempt('postgres', async () => tryPostgres(home, databaseUrlOf(home, env))),
    attempt('config', () => new HomeConfig(home.config).read().then(() => home.config)),
  ]);
  if (checks[0]?.status === 'ok' && !(await hasIdentity({ path: process.cwd(), env }))) {
    const fix = 'git config --global user.name NAME && git config --global user.email ADDRESS';
    checks.push({
      name: 'author',
      status: 'note',
      detail: `git does not know you, so commits would be made as "muxcrew". Run: ${fix}`,
    });
  }
  const { engines = {}, bots } = await new HomeConfig(home.config).current();
  return [
    ...checks,
    await trySandbox(env),
    await tryGh(),
    ...trySearch(home, env),
    ...(await tryEngines(home, env, engines, testsEngines)),
    ...(await askBots(home, tokens, bots)),
    ...(await askAddedHosts(socketClient(home, 'cli'))).map(checkOfHost),
  ];
}

async function attempt(name: string, find: () => Promise<string>): Promise<Check> {
  try {
    return { name, status: 'ok', detail: await find() };
  } catch (error) {
    return { name, status: 'fault', detail: messageOf(error) };
  }
}

/** Jobs work without one, and ask about each command. */
async function trySandbox(env: Environment): Promise<Check> {
  const fault = await sandboxFault(env);
  return fault
    ? { name: 'sandbox', status: 'note', detail: `None can start, so commands are asked about. ${fault}` }
    : { name: 'sandbox', status: 'ok', detail: 'it starts, and holds' };
}

async function tryGh(): Promise<Check> {
  const { failed, stdout } = await execa('gh', ['--version'], { reject: false, timeout: 10_000 });
  return failed
    ? { name: 'gh', status: 'note', detail: 'It is not installed. Only issues and pull requests on GitHub need it.' }
    : { name: 'gh', status: 'ok', detail: /\d+\.\d+\S*/.exec(stdout)?.[0] ?? stdout };
}

/** The rest of muxcrew works without these, so none is a fault. */
function trySearch(home: Home, env: Environment): Check[] {
  const fault = faultOfParsers();
  const symbols: Check = {
    name: 'symbols',
    status: fault ? 'note' : 'ok',
    detail: fault
      ? `${fault} It has no build for Arm Linux. To compile one, install muxcrew again with npm_config_build_from_source=true.`
      : 'tree-sitter loads, with each grammar',
  };
  try {
    loadRuntime();
    const model = findModel({ models: home.models, folder: env.MUXCREW_MODEL_DIR || undefined });
    const detail = model?.weights ?? 'The model, of 24 MB, is downloaded by the first search, or by: muxcrew index';
    return [symbols, { name: 'search', status: model ? 'ok' : 'note', detail }];
  } catch (error) {
    return [symbols, { name: 'search', status: 'note', detail: `It is by words only. ${messageOf(error)}` }];
  }
}

async function tryPostgres(home: Home, url: string | undefined): Promise<string> {
  if (!url && !clusterProcess(home)) {
    const { major, folder } = await chooseInstall(home);
    await requireUserNamespace();
    return `${major} in ${folder}; it starts with the daemon`;
  }
  const client = connect(home, url, { max: 1 });
  try {
    await awaitAnswer(client, url);
    const [row] = await client`show server_version`;
    return `${row?.server_version}, ${url ? 'at MUXCREW_DATABASE_URL' : 'private and running'}`;
  } finally {
    await client.end({ timeout: 1 });
  }
}

/** One that can run jobs has only notes. */
function checkOfHost(host: HostView): Check {
  const faults = faultsOf(host);
  const status = host.fault ? 'fault' : faults.length > 0 || host.state === 'connecting' ? 'note' : 'ok';
  return { name: 'host', status, detail: [`${host.name}: ${describeHost(host)}`, ...faults].join('\n') };
}

/** Only a daemon can tell whether they connect. One that was never set up is not mentioned. */
async function askBots(home: Home, tokens: Environment, settings: HomeSettings['bots']): Promise<Check[]> {
  const known = await socketClient(home, 'cli')
    .call('bots.status', {})
    .catch(() => undefined);
  return PLATFORMS.flatMap((name): Check[] => {
    const status = known?.find(({ platform }) => platform === name);
    const faults = status?.faults ?? gapsInSetup(name, tokensOf(home, tokens, name), settings?.[name]);
    if (faults.length > 0) return [{ name, status: 'fault', detail: faults.join('\n') }];
    if (!settings?.[name]) return [];
    if (!status) return [{ name, status: 'note', detail: 'It is set up, and runs with the daemon. Run: muxcrew up' }];
    return [{ name, status: status.warning ? 'note' : 'ok', detail: status.warning ?? status.state }];
  });
}
