import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { hostName } from '../../core/config/schema.ts';
import { ANY_HOST, THIS_MACHINE } from '../../core/hosts/names.ts';
import type { Host } from '../../core/hosts/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { addHost, setDraining } from './add.ts';
import { removeHost } from './remove.ts';
import { stopAgentsOnHosts } from './stop-agents.ts';
import { type HostView, hostView, viewHosts } from './view.ts';

const oneHost = z.strictObject({ name: z.string().max(100) });

function requireHost({ hosts }: AgentContext, name: string): Host {
  const host = hosts.added.get(name);
  if (host) return host;
  if (name === THIS_MACHINE)
    throw new Refusal('invalid', 'local is this machine. To keep work from it: muxcrew config set host NAME');
  throw new Refusal(
    'missing',
    `There is no host ${JSON.stringify(name)}. ${suggest(name, [...hosts.added.keys()], 'See: muxcrew host ls')}`,
  );
}

const viewOf = async (context: AgentContext, name: string) =>
  (await viewHosts(context, undefined, name))[0] as HostView;

const draining = (summary: string, isDraining: boolean) =>
  defineOperation({
    summary,
    input: oneHost,
    output: hostView,
    async handle(context: AgentContext, { name }) {
      requireHost(context, name);
      await setDraining(context, name, isDraining);
      return viewOf(context, name);
    },
  });

export const hostOperations = {
  'hosts.list': defineOperation({
    summary: 'List the hosts, this machine first',
    input: z.strictObject({ env: inputs.env }),
    output: z.array(hostView),
    handle: (context: AgentContext, { env }) => viewHosts(context, env),
  }),

  'hosts.add': defineOperation({
    summary:
      'Check a machine or a Nomad pool, install the worker there, and add it. For one that is added, check it again',
    input: z.strictObject({
      name: hostName.refine((name) => name !== THIS_MACHINE && name !== ANY_HOST, 'The names local and any are taken.'),
      address: z.string().trim().min(1).max(1000).describe('ssh://… or nomad://…'),
      slots: z.int().min(1).max(1000).optional().describe('How many agents may work there at once'),
    }),
    output: hostView,
    async handle(context: AgentContext, host) {
      await context.inWorktree(`host ${host.name}`, () => addHost(context, host));
      return viewOf(context, host.name);
    },
  }),

  'hosts.drain': draining('Start no new job on a host. Those that have begun there go on', true),
  'hosts.resume': draining('Have a host take new jobs again', false),

  'hosts.stopAgents': defineOperation({
    summary: 'Stop all that runs on other hosts, before the daemon itself is stopped',
    input: z.strictObject({}),
    output: z.array(z.string()).describe('The hosts that could not be reached'),
    handle: (context: AgentContext) => stopAgentsOnHosts(context),
  }),

  'hosts.remove': defineOperation({
    summary: 'Remove a host, once its work is safe here',
    input: oneHost.extend({ force: z.boolean().default(false).describe('It is gone for good') }),
    output: z.object({
      name: z.string(),
      movedJobs: z.array(z.string()).describe('Its jobs that still have a worktree, and now have this machine'),
    }),
    handle: (context: AgentContext, { name, force }) =>
      context.inWorktree(`host ${name}`, async () => ({
        name,
        movedJobs: await removeHost(context, requireHost(context, name), force),
      })),
  }),
};
