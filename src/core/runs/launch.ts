import { existsSync } from 'node:fs';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import type { AgentContext } from '../agent-context.ts';
import type { Context } from '../context.ts';
import type { Machine } from '../hosts/machine.ts';
import { endRun } from './end.ts';
import { createRunFolder, filesOf } from './folder.ts';
import { journalSize } from './journal-reader.ts';
import { PROTOCOL_VERSION, type RunSpec } from './protocol.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { findUnended, isForJob } from './queue.ts';
import type { Run } from './tables.ts';
import { windowName } from './window-name.ts';

/**
 * Gives an admitted run its runner and its spec. It does only what is missing, so it can be called again at any point,
 * and has to be when the run's machine comes back.
 */
export async function launchRun(context: AgentContext, hooks: RunHooks, run: Run): Promise<void> {
  const { store, hosts } = context;
  const machine = hosts.find(run.machine);
  if (!machine) return void hosts.link(run.machine ?? '');
  const halves = await Promise.allSettled([startRunner(context, machine, run), giveSpec(context, hooks, machine, run)]);
  const error = halves.find((half) => half.status === 'rejected')?.reason;
  if (!error || hosts.find(run.machine) !== machine) return;
  if (isDatabaseOutage(error)) throw error;
  await store.transact((tx) =>
    endRun(tx, hooks, run.id, { outcome: 'failed', cause: 'launch', message: messageOf(error) }),
  );
  await machine.giveUp(run.id);
}

async function startRunner({ home, store }: Context, machine: Machine, { id, jobId, ownerId }: Run): Promise<void> {
  // A machine that has lost a runner must not start another for the same run.
  if (journalSize(filesOf(home, id).journal) > 0) return;
  // Members that work at once share a window, so that they can be seen together.
  const others = ownerId ? await findUnended(store.db, isForJob(ownerId)) : [];
  const beside = others.flatMap((other) => (other.id === id ? [] : other.id));
  await machine.startRunner({ runId: id, window: windowName(ownerId ?? jobId, ''), beside });
}

async function giveSpec(context: AgentContext, hooks: RunHooks, machine: Machine, run: Run): Promise<void> {
  const { home, hosts } = context;
  const file = filesOf(home, run.id).spec;
  if (!existsSync(file)) {
    const here = await purposeOf(hooks, run).prepare({ ...context, clis: machine.clis }, run);
    const assignment = run.machine === null ? here : await hooks.placement.send(run, hosts.require(run.machine), here);
    const spec: RunSpec = { version: PROTOCOL_VERSION, ...assignment };
    createRunFolder(home, run.id);
    replaceWorkFile(file, JSON.stringify(spec));
  }
  await machine.giveSpec(run.id);
}
