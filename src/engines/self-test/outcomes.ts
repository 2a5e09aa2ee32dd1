// Each version's last self-test, in a file that the doctor and the daemon share.

import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfFile } from '../../lib/read-if-file.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { saveFile } from '../../system/home/durable.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { Engine } from '../contract.ts';
import type { Outcome } from './run.ts';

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
    saveFile(file, JSON.stringify(outcome));
    return outcome;
  };
  const running = underWay.get(file) ?? run().finally(() => underWay.delete(file));
  underWay.set(file, running);
  return running;
}

export function storedOutcome(home: Home, engine: Engine, version: string | null): Outcome | undefined {
  return parseObject(String(readIfFile(fileOf(home, engine, version)))) as Outcome | undefined;
}
