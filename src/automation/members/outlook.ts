import type { Wait } from '../../core/runs/purpose.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import type { Message, StepRow } from './tables.ts';

/** How a crew stands after a look. With none of these, its members are at work. */
export interface Outlook {
  /** It is done. */
  summary?: string;
  failure?: string;
  /** Messages that the failure is about, so that a retry gets past them. */
  unheard?: Message[];
  waitsFor?: Wait;
  adoption?: { row: StepRow; attempt: AgentJob };
}
