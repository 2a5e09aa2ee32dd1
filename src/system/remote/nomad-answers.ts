// The parts of Nomad's answers that muxcrew reads, and their meaning in plain words.
import { z } from 'zod';
import { quotable } from './route.ts';

const words = z.string().transform(quotable);
const counts = z.record(z.string(), z.number()).nullish();
const list = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullable()
    .transform((items) => items ?? []);

export const anyObject = z.object({});
export const jobSchema = z.object({ ID: z.string(), Stop: z.boolean() });
export const jobsSchema = list(jobSchema);

export const nodesSchema = list(
  z.object({
    Name: words,
    Status: words,
    Drain: z.boolean(),
    SchedulingEligibility: z.string(),
    NodePool: z.string(),
    NodeClass: z.string(),
    Datacenter: z.string(),
    Drivers: z.record(z.string(), z.object({ Healthy: z.boolean() })).nullish(),
  }),
);

export function stateOf(node: z.output<typeof nodesSchema>[number]): string {
  if (node.Status !== 'ready') return node.Status;
  if (node.Drain) return 'draining';
  if (node.SchedulingEligibility !== 'eligible') return 'ineligible';
  return node.Drivers?.raw_exec?.Healthy ? 'ready' : 'no raw_exec';
}

const taskState = z.object({ State: z.string(), Events: list(z.object({ Type: z.string(), DisplayMessage: words })) });
export const allocationsSchema = list(
  z.object({
    ID: z.guid(),
    NodeName: words,
    CreateIndex: z.number(),
    ClientStatus: z.string(),
    DesiredStatus: z.string(),
    TaskStates: z.record(z.string(), taskState).nullish(),
  }),
).transform((all) => all.sort((a, b) => b.CreateIndex - a.CreateIndex));
export type Allocation = z.output<typeof allocationsSchema>[number];

const taskOf = ({ TaskStates }: Allocation) => Object.values(TaskStates ?? {})[0];

export const isRunning = (one: Allocation) =>
  one.DesiredStatus === 'run' && one.ClientStatus === 'running' && taskOf(one)?.State === 'running';

/** Why the task did not start, such as a user whom the client does not have. */
export function failureOf(one: Allocation): string | undefined {
  const failure = taskOf(one)?.Events.findLast(({ Type }) => /Fail/.test(Type));
  return failure && `Nomad cannot start it on ${one.NodeName}: ${failure.DisplayMessage}`;
}

const placement = z.object({
  NodesEvaluated: z.number(),
  ConstraintFiltered: counts,
  DimensionExhausted: counts,
  QuotaExhausted: list(words),
});
export const evaluationsSchema = list(
  z.object({ ModifyIndex: z.number(), Status: z.string(), FailedTGAllocs: z.record(z.string(), placement).nullish() }),
);

/** Why Nomad finds no client, while that is so. */
export function obstacleIn(evaluations: z.output<typeof evaluationsSchema>): string | undefined {
  if (!evaluations.some(({ Status }) => Status === 'blocked')) return undefined;
  const latestFirst = evaluations.toSorted((a, b) => b.ModifyIndex - a.ModifyIndex);
  const [failed] = latestFirst.flatMap(({ FailedTGAllocs }) => Object.values(FailedTGAllocs ?? {}));
  if (!failed) return undefined;
  const clients = (count: number) => `${count} ${count === 1 ? 'client' : 'clients'}`;
  const reasons = [
    ...(failed.NodesEvaluated === 0 ? ['no client is ready in that pool and datacenter'] : []),
    ...Object.entries(failed.DimensionExhausted ?? {}).map(
      ([what, count]) => `not enough ${what} on ${clients(count)}`,
    ),
    ...Object.entries(failed.ConstraintFiltered ?? {}).map(
      ([rule, count]) => `${clients(count)} ruled out by "${rule}"`,
    ),
    ...failed.QuotaExhausted.map((quota) => `the quota is used up (${quota})`),
  ];
  return `Nomad has no place for it: ${quotable(reasons.join(', ')) || 'no client fits'}.`;
}
