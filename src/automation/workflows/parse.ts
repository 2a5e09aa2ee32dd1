import type { z } from 'zod';
import { messageOf, type Refusal } from '../../lib/refusal.ts';
import { checkShape, type Fault, openYaml } from '../../lib/text/yaml-file.ts';
import { nextTime } from '../../lib/time/schedule.ts';
import { faultsIn } from './graph.ts';
import { MOST_STEPS, stepFile, type WorkflowFile, workflowFile } from './schema.ts';

const KEYS = [
  ...Object.keys({ ...workflowFile.shape, ...stepFile.shape }),
  'schedule',
  'parallel',
  'isolated_worktrees',
];

/** As much of a workflow as can be read. It may be run only if it has no faults. */
export interface Draft {
  content: WorkflowFile;
  faults: Fault[];
  /** Names each fault with its file and line. */
  refusal(faults: Fault[]): Refusal;
}

/** Reads a workflow, or refuses with the file and line of each fault. */
export function parseWorkflow(source: string, file: string): WorkflowFile {
  return requireValid(readDraft(source, file));
}

export function requireValid({ content, faults, refusal }: Draft): WorkflowFile {
  if (faults.length > 0) throw refusal(faults);
  return content;
}

/** Reads on past a wrong key or value, so that one look finds every fault. */
export function readDraft(source: string, file: string): Draft {
  const { value, refusal } = openYaml(source, file);
  const { data, faults } = checkShape(workflowFile, KEYS, value);
  const content = data ?? salvage(value);
  const misshapen = new Set(faults.map(({ path: [key, index] }) => (key === 'steps' ? index : undefined)));
  return { content, refusal, faults: [...faults, ...faultsIn(content.steps, misshapen), ...faultsInSchedule(content)] };
}

function salvage(value: unknown): WorkflowFile {
  const { steps, defaults } = Object(value);
  return {
    ...validFields(workflowFile, value),
    defaults: validFields(workflowFile.shape.defaults.unwrap(), defaults),
    steps: (Array.isArray(steps) ? steps.slice(0, MOST_STEPS) : []).map((step, index) => ({
      id: typeof step?.id === 'string' ? step.id.slice(0, 80) : `#${index + 1}`,
      ...validFields(stepFile, step),
    })),
  };
}

function validFields<Schema extends z.ZodObject>({ shape }: Schema, value: unknown): Partial<z.output<Schema>> {
  const isSound = ([key, field]: [string, unknown]) => Object.hasOwn(shape, key) && shape[key].safeParse(field).success;
  return Object.fromEntries(Object.entries(value ?? {}).filter(isSound)) as Partial<z.output<Schema>>;
}

function faultsInSchedule({ on }: WorkflowFile): Fault[] {
  try {
    if (on) nextTime({ cron: on.schedule, zone: 'UTC' });
    return [];
  } catch (error) {
    return [{ path: ['on', 'schedule'], message: messageOf(error).replace('\n', ' ') }];
  }
}
