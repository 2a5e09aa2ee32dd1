import { join, relative } from 'node:path';
import { z } from 'zod';
import type { Context } from '../../core/context.ts';
import type { ShellRequest } from '../../core/hosts/protocol.ts';
import type { Site } from '../jobs/site.ts';
import { variablesOf } from '../workspaces/run-spec.ts';
import { machineWithCopy, syncJob } from './copies.ts';

export const terminalCommand = z
  .object({ program: z.string(), args: z.array(z.string()), env: z.record(z.string(), z.string()) })
  .describe('For a job on another host: what to run in a terminal in its place, with these variables added');

/** Undefined if the job's files are only here, or its host cannot be reached. */
export async function shellOnHost(context: Context, site: Site, isTerminal: boolean) {
  const { job, home, workplace } = site;
  await syncJob(context, job);
  const machine = context.hosts.remote(machineWithCopy(job) ?? '');
  if (!machine) return undefined;
  const path = relative(home.root, workplace.path);
  const request: ShellRequest = {
    path,
    variables: variablesOf(site),
    isPython: job.survey.detected.python !== undefined,
  };
  const command = machine.place.command(
    ['shell', Buffer.from(JSON.stringify(request)).toString('base64url')],
    isTerminal,
  );
  return { host: machine.worker.host, path: join(machine.place.home, path), command };
}
