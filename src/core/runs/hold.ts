import type { Card } from '../decisions/card.ts';
import type { Run } from './tables.ts';

export type QueuedRun = Pick<Run, 'id' | 'jobId' | 'engine' | 'purpose' | 'hold' | 'machine'>;

/** Why a queued run may not start yet. */
export interface Hold {
  reason: string;
  /** When it lifts by itself. */
  until?: Date | null;
  /** What a person can answer to lift it. Runs that wait on one subject share one decision. */
  ask?: { subject: string; card: Card };
}
