import type { AgentContext } from '../../core/agent-context.ts';
import type { Capabilities, Engine } from '../../engines/contract.ts';
import type { EngineStatus } from '../../engines/probe.ts';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import type { Environment } from '../../system/process/environment.ts';

export interface EngineChoice extends Pick<EngineStatus, 'fault' | 'warning'> {
  engine: Engine;
}

const LACKS = {
  plan: 'cannot be kept from changing things, so it cannot plan first or hold a thread that only reads',
  images: 'takes no images',
} satisfies Partial<Record<keyof Capabilities, string>>;

export async function enginesOf(context: AgentContext): Promise<Engine[]> {
  return (await context.plugins.registry(context)).engines;
}

export async function engineById(context: AgentContext, id: string): Promise<Engine> {
  const engines = await enginesOf(context);
  const engine = engines.find((one) => one.id === id);
  if (engine) return engine;
  const ids = engines.map((one) => one.id);
  throw new Refusal('invalid', `There is no engine ${JSON.stringify(id)}. ${suggest(id, ids)}`);
}

export function requireAbility(engine: Engine, ability: keyof typeof LACKS): void {
  if (!engine.can[ability])
    throw new Refusal('conflict', `${engine.name} ${LACKS[ability]}. See what each can do: muxcrew engines`);
}

/** The engine asked for, and never another. With none asked for: the first that is installed and logged in. */
export async function chooseEngine(
  context: AgentContext,
  wanted: string | undefined,
  env: Environment,
): Promise<EngineChoice> {
  const candidates = wanted
    ? [await engineById(context, wanted)]
    : (await enginesOf(context)).filter((engine) => engine.isCandidate);
  const unusable: (EngineChoice & EngineStatus)[] = [];
  for (const engine of candidates) {
    const status = { engine, ...(await context.clis.status(engine, env)) };
    if (!status.fault) return status;
    unusable.push(status);
  }
  const closest = unusable.find(({ path }) => path !== null) ?? (wanted ? unusable[0] : undefined);
  if (closest) return closest;
  const faults = unusable.map(({ fault }) => fault).join('\n');
  throw new Refusal(
    'unavailable',
    `No agent CLI was found.\n${faults}\nTo see muxcrew work without one, run: muxcrew demo`,
  );
}

/** The one that is named, or else all that can work. */
export async function usableEngines(
  context: AgentContext,
  id: string | undefined,
  env: Environment,
): Promise<Engine[]> {
  const usable = (id ? [await engineById(context, id)] : await enginesOf(context)).map(async (engine) => {
    const { fault } = await context.clis.status(engine, env);
    if (fault && id) throw new Refusal('conflict', fault);
    return fault ? [] : [engine];
  });
  return (await Promise.all(usable)).flat();
}
