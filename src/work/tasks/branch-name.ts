import { findPlainSecrets } from '../../lib/secrets/find.ts';

const LONGEST_TITLE = 40;
/** A longer word is more likely a key or a hash than a word. */
const LONGEST_WORD = 24;
const POLITENESS = /^(?:(?:please|kindly|(?:can|could|would|will) you|i(?:'d| would) like you to|i want you to)\W+)+/i;

/** The pattern's name for a job, or the nearest one that git can have beside the names that are taken. */
export function chooseBranch(pattern: string, { id, title }: { id: string; title: string }, taken: string[]): string {
  const wanted = pattern.replaceAll('{id}', id).replaceAll('{title}', slugOf(title));
  // git cannot have both `work` and `work/a`, and some file systems do not tell upper case from lower.
  const isUnder = (one: string, other: string) => `${one}/`.toLowerCase().startsWith(`${other}/`.toLowerCase());
  const stem = taken.some((name) => isUnder(dirnameOf(wanted), name)) ? wanted.replaceAll('/', '-') : wanted;
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (!taken.some((other) => isUnder(name, other) || isUnder(other, name))) return name;
  }
}

const dirnameOf = (name: string) => name.slice(0, Math.max(0, name.lastIndexOf('/')));

function slugOf(title: string): string {
  const [secretAt] = findPlainSecrets(title)
    .map(([start]) => start)
    .sort((a, b) => a - b);
  const text = title.slice(0, secretAt).replace(POLITENESS, '').toLowerCase().replace(/['’]/g, '');
  const words = (text.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => word.length <= LONGEST_WORD);
  return `${words.join('-')}-`.slice(0, LONGEST_TITLE + 1).replace(/-[^-]*$/, '') || 'job';
}
