import { TIERS, type Tier } from '../../engines/tiers.ts';

// In characters. A brief under the minimum says too little to be called easy.
const SHORTEST_EASY_BRIEF = 20;
const LONGEST_EASY_BRIEF = 280;
const LONG_BRIEF = 2000;
const SEVERAL = 2;

/** All that `--tier auto` looks at. What was spent is no part of it. */
export interface TierFacts {
  /** The tier of the run that failed, if this is a retry. */
  failedTier: Tier | null;
  isPlanning: boolean;
  /** The tier that the approved plan was written at, if there is one. */
  planTier: Tier | null;
  brief: string;
  attachments: number;
}

export const RETRY_RULE = "a retry: at least the failed run's tier";

/** The first rule that fits. */
export function decideTier(facts: TierFacts): { tier: Tier; tierRule: string } {
  const { failedTier, isPlanning, planTier, attachments } = facts;
  if (failedTier) {
    const { tier } = decideTier({ ...facts, failedTier: null });
    return { tier: TIERS.indexOf(tier) > TIERS.indexOf(failedTier) ? tier : failedTier, tierRule: RETRY_RULE };
  }
  if (isPlanning) return { tier: 'complex', tierRule: 'a planning pass' };
  if (planTier)
    return {
      tier: TIERS[TIERS.indexOf(planTier) - 1] ?? planTier,
      tierRule: 'work on an approved plan: one tier cheaper',
    };

  const { length } = facts.brief.trim();
  const pages = new Set(facts.brief.match(/\bhttps?:\/\/\S+/g)).size;
  if (length >= LONG_BRIEF && attachments + pages >= SEVERAL)
    return { tier: 'complex', tierRule: 'a long brief with several attachments or pages' };
  if (length >= SHORTEST_EASY_BRIEF && length <= LONGEST_EASY_BRIEF && attachments === 0)
    return { tier: 'easy', tierRule: 'a short brief with no attachments' };
  return { tier: 'medium', tierRule: 'no other rule fits' };
}
