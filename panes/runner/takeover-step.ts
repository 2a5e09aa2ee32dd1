import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Exit, TakeoverTask } from '../../src/core/runs/protocol.ts';
import type { Engine } from '../../src/engines/contract.ts';
import type { Step, StepContext } from './step.ts';

/** Gives the window to a CLI's own interface until the person leaves it. Nothing that happens there is seen by us. */
export async function startTakeover(
  engine: Engine,
  { launch }: TakeoverTask,
  { spec, record, pane, sandbox, env: own }: StepContext,
): Promise<Step> {
  const env = sandbox?.outside.env ?? own;
  const command = engine.takeOver?.(launch, env);
  if (!command) throw new Error(`${engine.name} has no interface to take over in.`);
  const text = `${engine.name} is yours now, outside muxcrew's guards and sandbox, and its spend is not fully counted. Exit it to go on to check and review.`;
  record({ type: 'notice', level: 'warning', text });
  await pane.handOver();
  // The job's TERM is that of the shell which made it; this is tmux.
  const child = spawn(engine.program, command.args, {
    cwd: spec.cwd,
    env: { ...env, ...command.env, TERM: process.env.TERM },
    stdio: 'inherit',
  });
  if (child.pid) record({ type: 'agent.started', engine: engine.id, pid: child.pid });

  let halt: (exit: Exit) => void = () => {};
  const done = new Promise<Exit>((resolve, reject) => {
    halt = resolve;
    once(child, 'exit').then(([code, signal]) => {
      if (code) record({ type: 'notice', level: 'warning', text: `${engine.name} exited with code ${code}.` });
      resolve(
        signal === 'SIGHUP'
          ? { outcome: 'interrupted', message: 'its tmux window was closed' }
          : { outcome: 'succeeded', text: '' },
      );
    }, reject);
  });
  return { done, halt, pid: child.pid, apply: () => false };
}
