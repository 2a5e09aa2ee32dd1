// What a job holds if a team or a workflow does it. All is settled when the job is filed, so a later edit changes no job.

import type { PATTERNS } from '../../core/config/patterns.ts';
import type { Untrusted } from '../../core/projects/trust.ts';
import type { Mode } from '../../engines/policy/types.ts';
import type { TierChoice } from '../../engines/tiers.ts';

export type Pattern = (typeof PATTERNS)[number];

/** The agent, engine and model of one member. */
export interface MemberSpec {
  name: string;
  role?: string;
  agent: string | null;
  engine: string;
  model: string | null;
  tier: TierChoice | null;
  /** With none, the job's. */
  mode?: Mode;
}

export interface Step {
  id: string;
  needs: string[];
  /** It has one of these three. */
  prompt?: string;
  run?: string;
  ask?: string;
  env?: Record<string, string | number | boolean>;
  /** One for each attempt at a prompt. */
  cast: MemberSpec[];
  /** The step whose conversation it goes on with. */
  continues?: string;
  isIsolated?: boolean;
  isReadOnly?: boolean;
}

export interface Bounds {
  hops: number;
  messagesPerTurn: number;
  turns: number;
}

export interface Crew {
  name: string;
  pattern: Pattern | 'workflow';
  /** Of a team, the leader first. */
  members: MemberSpec[];
  /** With none, the members direct each other. */
  steps?: Step[];
  bounds?: Bounds;
  /** Since the person or a check last spoke. */
  turns: number;
  untrusted?: Untrusted;
  isScheduled?: boolean;
  /** The members that have changed the job's files in a turn which they have not finished. */
  midTurn?: string[];
  /** From an undo until it goes on: the steps, or a team's members, that have work left. */
  toDo?: string[];
  /** The person has handed it in without that work. */
  isCutShort?: boolean;
}
