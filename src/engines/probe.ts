import { statSync } from 'node:fs';
import which from 'which';
import type { Environment } from '../system/process/environment.ts';
import { withCli } from './cli.ts';
import type { Cli, Engine, Probe } from './contract.ts';

const SHIM_LIFE_MS = 60_000;
const LISTING_LIFE_MS = 10 * 60_000;

export type Listing = { names: string[]; byPrice: string[] };

export interface EngineStatus extends Omit<Probe, 'fault'> {
  /** Null if it is not installed. */
  path: string | null;
  /** Why a job cannot use it, with the fix. */
  fault: string | null;
  warning: string | null;
}

/** Runs a CLI to learn whether a job with this environment could use it. */
export async function probeEngine(engine: Engine, env: Environment): Promise<EngineStatus> {
  const path = locate(engine, env);
  if (!path && !engine.probesUninstalled) {
    const fault = `${engine.name} is not installed: no ${engine.program} on PATH. ${engine.installHint}`;
    return { path, fault, warning: null, version: null, isLoggedIn: null, login: null };
  }
  const probe = await withCli(path, env, engine.probe);
  const loggedOut = probe.isLoggedIn === false ? `${engine.name} is not logged in. ${engine.loginHint}` : null;
  return { ...probe, path, fault: probe.fault ?? loggedOut, warning: versionWarning(engine, probe.version) };
}

export function useCli<Result>(engine: Engine, env: Environment, use: (cli: Cli) => Promise<Result>): Promise<Result> {
  return withCli(locate(engine, env), env, use);
}

function versionWarning({ program, testedVersion }: Engine, version: string | null): string | null {
  const series = (one: string) => one.split('.', 2).join('.');
  if (!testedVersion || !version || series(version) === series(testedVersion)) return null;
  return `${program} ${version} is outside the tested range (${series(testedVersion)}.x), so its approvals and costs may not be read right.`;
}

/** Remembers the CLIs that were fine, because a probe takes about as long as all the rest of a job's start. */
export class Probes {
  private readonly usable = new Map<string, { binary: string; status: EngineStatus }>();

  private readonly listings = new Map<string, { at: number; listing: Promise<Listing> }>();

  async status(engine: Engine, env: Environment): Promise<EngineStatus> {
    const path = locate(engine, env);
    // A version manager's stand-in for a program stays the same through an upgrade.
    const isShim = /\/(shims|\.volta\/bin)\//.test(path ?? '');
    const binary = `${path} ${isShim ? Math.floor(Date.now() / SHIM_LIFE_MS) : path && statSync(path).mtimeMs}`;
    const known = this.usable.get(engine.id);
    if (known?.binary === binary) return known.status;
    const status = await probeEngine(engine, env);
    if (!status.fault) this.usable.set(engine.id, { binary, status });
    return status;
  }

  /** Those that a tier may stand for. */
  async models(engine: Engine, env: Environment): Promise<Listing> {
    const known = this.listings.get(engine.id);
    if (known && Date.now() - known.at < LISTING_LIFE_MS) return known.listing;
    // The promise is kept, so that those who ask meanwhile share one run of the CLI.
    const listing = useCli(engine, env, async (cli) => {
      const remote = (await engine.remoteModels?.(cli)) ?? {};
      const names = (await engine.models(cli)).filter((name) => !(name in remote));
      return { names, byPrice: (await engine.modelsByPrice?.(cli)) ?? [] };
    });
    this.listings.set(engine.id, { at: Date.now(), listing });
    const drop = () => this.listings.delete(engine.id);
    listing.then(({ names }) => names.length === 0 && drop(), drop);
    return listing;
  }

  /** Whether its last probe found it fine. */
  wasUsable(engineId: string): boolean {
    return this.usable.has(engineId);
  }

  forget(engineId: string): void {
    this.listings.delete(engineId);
    this.usable.delete(engineId);
  }
}

function locate(engine: Engine, env: Environment): string | null {
  return which.sync(engine.program, { path: env.PATH, nothrow: true });
}
