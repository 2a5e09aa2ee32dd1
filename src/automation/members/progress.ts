import type { Wait } from '../../core/runs/purpose.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import type { Message, StepRow } from './tables.ts';

/** What came of advancing a crew. With none of these, its members are at work. */
export interface CrewProgress {
  /** It is done. */
  summary?: string;
  failure?: string;
  /** Messages that the failure is about, so that a retry gets past them. */
  unheard?: Message[];
  waitsFor?: Wait;
  adoption?: { job: AgentJob; row: StepRow; attempt: AgentJob };
}
