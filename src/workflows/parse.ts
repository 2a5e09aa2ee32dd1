import { messageOf } from '../refusal.ts';
import { type Fault, readYaml } from '../text/yaml-file.ts';
import { nextTime } from '../time/schedule.ts';
import { faultsIn } from './graph.ts';
import { stepFile, type WorkflowFile, workflowFile } from './schema.ts';

const KEYS = [
  ...Object.keys({ ...workflowFile.shape, ...stepFile.shape }),
  'schedule',
  'parallel',
  'isolated_worktrees',
];

/** Reads a workflow, or refuses with the file and line of each fault. */
export function parseWorkflow(source: string, file: string): WorkflowFile {
  const { data, refusal } = readYaml(workflowFile, KEYS, source, file);
  const faults = [...faultsIn(data.steps), ...faultsInSchedule(data)];
  if (faults.length > 0) throw refusal(faults);
  return data;
}

function faultsInSchedule({ on }: WorkflowFile): Fault[] {
  try {
    if (on) nextTime({ cron: on.schedule, zone: 'UTC' });
    return [];
  } catch (error) {
    return [{ path: ['on', 'schedule'], message: messageOf(error).replace('\n', ' ') }];
  }
}
