import type { Environment } from '../../system/process/environment.ts';
import type { Driver, EngineHost, Launch } from '../contract.ts';
import type { Dialect } from './dialect.ts';

/** The SDK brings zod with it, so only a run that needs it loads it. */
export async function connectAcp(
  host: EngineHost,
  launch: Launch,
  env: Environment,
  dialect: Dialect,
): Promise<Driver> {
  const { AcpDriver } = await import('./driver.ts');
  return new AcpDriver(host, launch, env, dialect);
}
