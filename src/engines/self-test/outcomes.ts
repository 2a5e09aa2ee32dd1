// Each version's last self-test, in a file that the doctor and the daemon share.

import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfFile } from '../../lib/read-if-file.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { saveFile } from '../../system/home/durable.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import { sandboxFault } from '../../system/sandbox/probe.ts';
import type { Engine } from '../contract.ts';
import type { Outcome } from './run.ts';

/** A test that could not finish may have met a busy machine. */
const RETRY_MS = 10 * 60_000;

const underWay = new Map<string, Promise<Outcome>>();

const fileOf = (home: Home, { program }: Engine, version: string | null) =>
  join(home.selfTests, `${program}-${version ?? 'unknown'}.json`);

/** Tests the installed version, and keeps the outcome. Undefined for an engine that has no self-test. */
export function testVersion(
  home: Home,
  engine: Engine,
  version: string | null,
  env: Environment,
): Promise<Outcome> | undefined {
  const { selfTest } = engine;
  if (!selfTest) return undefined;
  const file = fileOf(home, engine, version);
  const run = async () => {
    const outcome = await (await import('./run.ts')).runSelfTest(engine, selfTest, env);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const before = storedOutcome(home, engine, version);
    const isProven = before && before.failed !== 'unknown';
    if (outcome.failed !== 'unknown' || !isProven) saveFile(file, JSON.stringify({ ...outcome, at: Date.now() }));
    return outcome;
  };
  const running = underWay.get(file) ?? run().finally(() => underWay.delete(file));
  underWay.set(file, running);
  return running;
}

export function storedOutcome(home: Home, engine: Engine, version: string | null) {
  return parseObject(String(readIfFile(fileOf(home, engine, version)))) as (Outcome & { at: number }) | undefined;
}

/** The outcome that a job goes by. A version that the test suite has not run is tested until there is a whole one. */
export async function outcomeForJob(home: Home, engine: Engine, version: string | null, env: Environment) {
  const stored = storedOutcome(home, engine, version);
  if (version === engine.testedVersion) return stored?.failed === 'unknown' ? undefined : stored;
  const isStale = stored?.failed === 'unknown' && Date.now() - stored.at > RETRY_MS;
  const isPartial = stored && !stored.failed && !stored.hadSandbox && !(await sandboxFault(env));
  return !stored || isStale || isPartial ? testVersion(home, engine, version, env) : stored;
}
