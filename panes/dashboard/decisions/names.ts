import { wordFor } from '../../../src/clients/shared/words.ts';
import type { Decision } from '../ui.ts';

export const nameOfKind = ({ kind }: Pick<Decision, 'kind'>) => wordFor(kind);

/** Its project and its job, as far as it has them. */
export const nameOfOwner = ({ projectName, jobTitle }: Decision) => [projectName, jobTitle].filter(Boolean).join(' · ');
