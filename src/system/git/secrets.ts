import { sectionsOf } from '../../lib/patch/sections.ts';
import { findPlainSecrets, findSecrets } from '../../lib/secrets/find.ts';
import type { Change } from './fork.ts';
import { type Checkout, git, splitNul } from './run.ts';

const PLAIN_PATCH = ['--no-color', '--no-ext-diff', '--no-textconv', '-M', '-U0', '--src-prefix=a/', '--dst-prefix=b/'];
/** Of one file. The rest gets only the quick search, so as not to hold up the review. */
const LONGEST_SEARCHED = 200_000;

async function addsSecret(section: string): Promise<boolean> {
  const hunks = section.slice(section.indexOf('\n@@') + 1 || section.length);
  const added = hunks.split('\n').flatMap((line) => (line.startsWith('+') ? line.slice(1) : []));
  const text = added.join('\n');
  if (text === '') return false;
  const rest = text.length > LONGEST_SEARCHED ? text.slice(LONGEST_SEARCHED - 1000) : '';
  return (await findSecrets(text.slice(0, LONGEST_SEARCHED))).length > 0 || findPlainSecrets(rest).length > 0;
}

/** The files to which a change adds what looks like a key or a password. */
export async function filesWithSecrets(repo: Checkout, { from, commit }: Change): Promise<string[]> {
  const range = ['-r', '--diff-filter=AMR', from, commit];
  const [patch, names] = await Promise.all([
    git(repo, ['diff-tree', '-p', ...PLAIN_PATCH, ...range]),
    git(repo, ['diff-tree', '-z', '-M', '--name-only', ...range]),
  ]);
  // git lists the files in the order of the patch.
  const paths = splitNul(names);
  const found: string[] = [];
  for (const [at, section] of sectionsOf(patch).entries()) if (await addsSecret(section)) found.push(paths[at] ?? '');
  return found;
}

/** Whether the commits of a change hold a secret, in a file or a message, or one of the files `hidden`. */
export async function historyHoldsSecrets(
  repo: Checkout,
  { from, commit }: Change,
  hidden: string[],
): Promise<boolean> {
  const log = (...args: string[]) => git(repo, ['log', '--no-show-signature', ...args, `${from}..${commit}`, '--']);
  const [patch, names, messages] = await Promise.all([
    log('--format=', '-p', ...PLAIN_PATCH),
    log('--format=', '-z', '--name-only'),
    log('--format=%B'),
  ]);
  if (splitNul(names).some((path) => hidden.includes(path)) || (await findSecrets(messages)).length > 0) return true;
  for (const section of sectionsOf(patch)) if (await addsSecret(section)) return true;
  return false;
}
