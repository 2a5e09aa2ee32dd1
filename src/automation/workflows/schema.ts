import { z } from 'zod';
import { MODES } from '../../engines/policy/types.ts';
import { STEP_ID } from './edit.ts';

export const MOST_STEPS = 100;

const name = z.string().regex(STEP_ID, 'use up to 64 letters, digits and dashes');
const text = z.string().max(100_000).regex(/\S/, 'it is empty');
const word = z.string().min(1).max(200);

const mode = z.preprocess((given) => (typeof given === 'string' ? given.replace('_', '-') : given), z.enum(MODES));

const who = {
  agent: word.optional().describe('One of: muxcrew agent ls'),
  engine: word.optional(),
  model: word.optional().describe('A tier (easy, medium, complex, auto) or the id of a model'),
  permission_mode: mode.optional(),
};

export const stepFile = z.strictObject({
  id: name,
  needs: z
    .union(
      [z.string().regex(/^[\w-]{1,64}$/, 'give the id of a step, or a list like [a, b]'), z.array(name).max(100)],
      'give the id of a step, or a list like [a, b]',
    )
    .optional(),
  prompt: text
    .optional()
    .describe('For an agent. It may hold {{ brief }}, {{ steps.ID.output }} and {{ steps.ID.outputs }}'),
  run: text.optional().describe('A shell command. Text from other steps reaches it through env'),
  ask: text.optional().describe('Waits for a person, who can edit this text. That is then its output'),
  env: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/, 'a variable is named in letters, digits and underscores'),
      z.union([z.string().max(100_000), z.number(), z.boolean()], 'give a text, a number, true or false'),
    )
    .optional(),
  ...who,
  session: z
    .enum(['new', 'continue'])
    .optional()
    .describe('continue goes on with the conversation of the one prompt that it needs'),
  strategy: z.strictObject({ parallel: z.int().min(1).max(10), isolated_worktrees: z.boolean().optional() }).optional(),
});
export type StepFile = z.infer<typeof stepFile>;

export const workflowFile = z.strictObject({
  name: name.optional().describe("By default the file's"),
  description: z.string().max(1000).optional(),
  on: z
    .strictObject({ schedule: z.string().max(200).describe("A cron line of five fields, in the daemon's time zone") })
    .optional(),
  catch_up: z.boolean().optional().describe('Whether a missed time is made up for, once'),
  defaults: z.strictObject(who).optional(),
  steps: z.array(stepFile).min(1, 'it needs a step').max(MOST_STEPS),
});
export type WorkflowFile = z.infer<typeof workflowFile>;

export const needsOf = ({ needs = [] }: Pick<StepFile, 'needs'>) => [...new Set([needs].flat())];

export const jsonSchema = () => ({
  title: 'A muxcrew workflow',
  ...z.toJSONSchema(workflowFile, { target: 'draft-7' }),
});
