import { type CustomEngines, enginesOfConfig, Registry } from '../../../engines/plugin-api/registry.ts';
import { probeEngine } from '../../../engines/probe.ts';
import { storedOutcome, testVersion } from '../../../engines/self-test/outcomes.ts';
import { createHome } from '../../../system/home/create.ts';
import type { Home } from '../../../system/home/paths.ts';
import { platform } from '../../../system/platform/platform.ts';
import type { Environment } from '../../../system/process/environment.ts';
import { loggedOutForAgents } from './agents-logins.ts';

export interface Check {
  name: string;
  status: 'ok' | 'note' | 'fault';
  /** What was found, and for anything but `ok`, the fix. */
  detail: string;
}

/** One usable CLI is enough; the others are then only notes. */
export async function tryEngines(
  home: Home,
  env: Environment,
  custom: CustomEngines,
  tests: boolean,
): Promise<Check[]> {
  if (tests) createHome(home);
  const engines = new Registry(enginesOfConfig(custom)).engines.filter(
    ({ id, isCandidate }) => isCandidate || id in custom,
  );
  const found = await Promise.all(engines.map(async (engine) => ({ engine, ...(await probeEngine(engine, env)) })));
  const loggedIn = found.flatMap(({ engine, fault }) => (fault || engine.id in custom ? [] : engine.id));
  const hidden = await loggedOutForAgents(home, loggedIn, env);
  const severity = found.some(({ fault }) => !fault) ? 'note' : 'fault';
  const checks = found.map(async ({ engine, fault, warning, version, login, path, isLoggedIn }): Promise<Check> => {
    const name = engine.id;
    const isOwnCli = path && !engine.probesUninstalled;
    const outcome = isOwnCli
      ? await (tests ? testVersion(home, engine, version, env) : storedOutcome(home, engine, version))
      : undefined;
    const tested =
      outcome &&
      `In a test it ${outcome.detail}.${outcome.failed ? ` It does not run unasked. Install version ${engine.testedVersion}.` : ''}`;
    const unseen = hidden.includes(name) && `Where agents run, it is not logged in. ${platform.hiddenLoginAdvice}`;
    const said = login ? (isLoggedIn ? `, logged in (${login})` : `, its login is ${login}`) : '';
    const lines = [fault ?? `${version ?? 'unknown version'} at ${path}${said}`, warning, tested, unseen];
    const usual = fault ? severity : warning ? 'note' : 'ok';
    return { name, status: outcome?.failed || unseen ? 'fault' : usual, detail: lines.filter(Boolean).join('\n') };
  });
  return Promise.all(checks);
}
