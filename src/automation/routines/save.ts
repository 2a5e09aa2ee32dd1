import { eq } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { GENERAL } from '../../core/projects/general.ts';
import type { Project } from '../../core/projects/tables.ts';
import { refuseCredentials } from '../../knowledge/agents/credentials.ts';
import { newId } from '../../lib/ids.ts';
import { atInput, Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { nextTime } from '../../lib/time/schedule.ts';
import type { Db } from '../../system/db/store.ts';
import { requireModelOrTier } from '../../work/conversations/agent-choice.ts';
import { forceInput, requireKnownNames } from '../../work/settings/names.ts';
import { message, newJob } from '../../work/tasks/create.ts';
import { DEFAULT_STARTS, ROUTINE_KINDS } from './kinds.ts';
import { firings, type Routine, routines } from './tables.ts';

const USUAL_PROMPTS: Partial<Record<Routine['kind'], string>> = {
  manager: 'Do a pass: see how the jobs stand, start what should come next, and report.',
  watch: 'Tell me what has changed.',
};
const MINUTES = 'A request may wait from 0 to 1,440 minutes, which is a day.';
const STARTS = 'A manager may start from 0 to 10 jobs a pass.';

/** Null takes a choice back. */
const orNone = <Choice extends z.ZodType>(choice: z.ZodOptional<Choice>) =>
  choice
    .unwrap()
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();

export const routineSettings = z.strictObject({
  model: orNone(newJob.shape.model),
  budget: orNone(newJob.shape.budget),
  agent: orNone(newJob.shape.agent),
  engine: orNone(newJob.shape.engine),
  tier: orNone(newJob.shape.tier),
  kind: z.enum(ROUTINE_KINDS).optional(),
  cron: z.string().trim().max(200).optional(),
  zone: z.string().max(100).optional().describe("By default the daemon's own"),
  prompt: message('prompt', 'Say what the routine should do.').optional(),
  url: z
    .url({ protocol: /^https?$/, error: 'The page must be an address that starts with http:// or https://.' })
    .max(4000)
    .nullable()
    .optional()
    .describe('With null, the first in the prompt'),
  catchUp: z.boolean().optional().describe('Whether a missed time is made up for, once'),
  askMinutes: z
    .number(MINUTES)
    .min(0, MINUTES)
    .max(1440, MINUTES)
    .optional()
    .describe('How long a request may wait. With 0, it is refused at once'),
  maxStarts: z.int(STARTS).min(0, STARTS).max(10, STARTS).optional(),
  newThread: z.boolean().optional().describe('Leave its standing thread for a fresh one'),
  force: forceInput,
});
type Settings = z.output<typeof routineSettings>;

export async function findRoutine(db: Db, projectId: string, name: string): Promise<Routine> {
  const all = await db.select().from(routines).where(eq(routines.projectId, projectId));
  const routine = all.find((one) => one.name === name);
  if (routine) return routine;
  throw new Refusal(
    'missing',
    `There is no routine ${JSON.stringify(name)} here. ${suggest(name, all, 'See: muxcrew routine ls --all')}`,
  );
}

/** A routine as it is with these settings. Whatever could not run is refused now, and not when it fires. */
export async function buildRoutine(
  context: AgentContext,
  project: Project,
  name: string,
  given: Settings,
  old?: Routine,
): Promise<Routine> {
  if (old?.kind === 'workflow') throw new Refusal('conflict', `This routine follows ${old.prompt}. Change that file.`);
  const {
    kind = old?.kind,
    cron = old?.cron,
    zone = old?.zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    catchUp = old?.catchUp ?? false,
    askMinutes,
    maxStarts,
    newThread,
    force,
    url: address,
    prompt: typed,
    ...wishes
  } = given;
  if (!kind) throw lacking('kind', 'kind');
  if (cron === undefined) throw lacking('cron', 'cron line');
  const prompt = typed ?? old?.prompt ?? USUAL_PROMPTS[kind];
  if (!prompt) throw lacking('prompt', 'prompt');
  if (typed) await atInput('prompt', () => refuseCredentials(typed));
  if (old && kind !== old.kind) throw new Refusal('conflict', 'A routine keeps its kind. Add another one.');
  requireFit(kind, project, given);
  const url = kind === 'watch' ? ((address === undefined ? old?.url : address) ?? pageIn(prompt)) : null;
  const nextAt = nextTime({ cron, zone });
  await atInput('model', () => requireModelOrTier(wishes));

  const changes = (key: keyof typeof wishes) => key in wishes && wishes[key] !== old?.wishes[key];
  const dropsModel = wishes.model ?? wishes.tier ?? changes('engine');
  const next = { ...old?.wishes, ...(dropsModel && { model: undefined, tier: undefined }), ...wishes };
  await requireKnownNames({ context, project, force }, next, { old: old?.wishes });
  // A thread keeps the agent that it began with.
  const keepsThread = old && !newThread && !(['agent', 'engine', 'model', 'tier'] as const).some(changes);
  const samePage = old?.url === url ? old : undefined;
  return {
    id: old?.id ?? newId(),
    projectId: project.id,
    name,
    kind,
    cron,
    zone,
    prompt,
    url,
    catchUp,
    wishes: next,
    askSeconds: askMinutes === undefined ? (old?.askSeconds ?? null) : Math.ceil(askMinutes * 60) || null,
    maxStarts: maxStarts ?? old?.maxStarts ?? DEFAULT_STARTS,
    page: samePage?.page ?? null,
    unreportedPage: samePage?.unreportedPage ?? null,
    threadId: keepsThread ? old.threadId : newId(),
    nextAt: old?.nextAt === null ? null : nextAt,
  };
}

const lacking = (input: string, what: string) =>
  new Refusal('invalid', `A routine needs its ${what}. See: muxcrew routine add --help`, {
    [input]: `A routine needs its ${what}.`,
  });

function requireFit(kind: Routine['kind'], project: Project, { maxStarts, url }: Settings): void {
  if (project.id === GENERAL && (kind === 'task' || kind === 'manager'))
    throw new Refusal('conflict', `A ${kind} belongs to a project. Add it from the project's folder.`, {
      folder: `A ${kind} belongs to a project. Choose one.`,
    });
  if (maxStarts !== undefined && kind !== 'manager' && kind !== 'chat')
    throw new Refusal('invalid', 'Only a manager or a chat can start jobs, and so has a limit on that.');
  if (url && kind !== 'watch') throw new Refusal('invalid', 'Only a watch has a page.');
}

function pageIn(prompt: string): string {
  const [url] = /https?:\/\/[^\s<>"]*[^\s<>".,;:!?)]/.exec(prompt) ?? [];
  if (url) return url;
  throw new Refusal('invalid', 'A watch needs a page. Put its address in the prompt, or give it as the url.', {
    url: 'A watch needs a page. Give its address here, or in the prompt.',
  });
}

export async function updateRoutine(db: Db, id: string, change: Partial<Routine>): Promise<void> {
  await db.update(routines).set(change).where(eq(routines.id, id));
}

export async function deleteRoutine(db: Db, id: string): Promise<void> {
  await db.delete(firings).where(eq(firings.routineId, id));
  await db.delete(routines).where(eq(routines.id, id));
}
