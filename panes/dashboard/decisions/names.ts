import { describePlace } from '../../../src/clients/shared/hosts.ts';
import { wordFor } from '../../../src/clients/shared/words.ts';
import type { Decision } from '../ui.ts';

export const nameOfKind = ({ kind }: Pick<Decision, 'kind'>) => wordFor(kind);

/** Its project, its host and its job, as far as it has them. */
export const nameOfOwner = ({ projectName, host, jobTitle }: Decision) =>
  [projectName, describePlace(host), jobTitle].filter(Boolean).join(' · ');
