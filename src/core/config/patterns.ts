/** The ways in which a team can work. */
export const PATTERNS = ['crew', 'organization', 'pipeline', 'debate', 'swarm'] as const;
