import { statSync } from 'node:fs';
import { execa } from 'execa';
import which from 'which';
import type { Environment } from '../process/environment.ts';
import type { Engine, Probe } from './contract.ts';

const TIMEOUT_MS = 15_000;

export interface EngineStatus extends Probe {
  /** Null if it is not installed. */
  path: string | null;
  /** Why a job cannot use it, with the fix. */
  fault: string | null;
}

/** Runs a CLI to learn whether a job with this environment could use it. */
export async function probeEngine(engine: Engine, env: Environment): Promise<EngineStatus> {
  const path = locate(engine, env);
  if (!path) {
    const fault = `${engine.name} is not installed: no ${engine.program} on PATH. ${engine.installHint}`;
    return { path, fault, version: null, isLoggedIn: null, login: null };
  }
  // Not in the project, whose own settings must not get to run anything.
  const options = {
    env,
    extendEnv: false,
    cwd: '/',
    stdin: 'ignore',
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
    reject: false,
  } as const;
  const probe = await engine.probe((args) => execa(path, args, options));
  return {
    ...probe,
    path,
    fault: probe.isLoggedIn === false ? `${engine.name} is not logged in. ${engine.loginHint}` : null,
  };
}

/** Remembers the CLIs that were fine, because a probe takes about as long as all the rest of a job's start. */
export class Probes {
  private readonly usable = new Map<string, { binary: string; status: EngineStatus }>();

  async status(engine: Engine, env: Environment): Promise<EngineStatus> {
    const path = locate(engine, env);
    const binary = `${path} ${path && statSync(path).mtimeMs}`;
    const known = this.usable.get(engine.id);
    if (known?.binary === binary) return known.status;
    const status = await probeEngine(engine, env);
    if (!status.fault) this.usable.set(engine.id, { binary, status });
    return status;
  }

  forget(engineId: string): void {
    this.usable.delete(engineId);
  }
}

function locate(engine: Engine, env: Environment): string | null {
  return which.sync(engine.program, { path: env.PATH, nothrow: true });
}
