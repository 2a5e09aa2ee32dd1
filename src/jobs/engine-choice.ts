import type { Context } from '../context.ts';
import type { Engine } from '../engines/contract.ts';
import type { Environment } from '../process/environment.ts';
import { Refusal } from '../refusal.ts';
import { suggest } from '../text/nearest.ts';

export interface EngineChoice {
  engine: Engine;
  /** Why it cannot work right now. */
  fault: string | null;
}

export function engineById({ engines }: Context, id: string): Engine {
  const engine = engines.find((one) => one.id === id);
  if (engine) return engine;
  throw new Refusal(
    'invalid',
    `There is no engine ${JSON.stringify(id)}. ${suggest(
      id,
      engines.map((one) => one.id),
    )}`,
  );
}

/** The engine asked for, and never another. With none asked for: the first that is installed and logged in. */
export async function chooseEngine(
  context: Context,
  wanted: string | undefined,
  env: Environment,
): Promise<EngineChoice> {
  const candidates = wanted ? [engineById(context, wanted)] : context.engines.filter((engine) => engine.isCandidate);
  const unusable: (EngineChoice & { isInstalled: boolean })[] = [];
  for (const engine of candidates) {
    const { fault, path } = await context.probes.status(engine, env);
    if (!fault) return { engine, fault };
    unusable.push({ engine, fault, isInstalled: path !== null });
  }
  const closest = unusable.find(({ isInstalled }) => isInstalled) ?? (wanted ? unusable[0] : undefined);
  if (closest) return closest;
  const faults = unusable.map(({ fault }) => fault).join('\n');
  throw new Refusal(
    'unavailable',
    `No agent CLI was found.\n${faults}\nTo see muxcrew work without one, run: muxcrew demo`,
  );
}
