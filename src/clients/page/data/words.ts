export { capitalized, wordFor } from '../../shared/words.ts';

/** A line of facts, without those that are missing. */
export const joinFacts = (...facts: unknown[]) => facts.filter(Boolean).join(' · ');

/** Why a job is in its state, without the kind of its decision or advice for the shell, since the page has buttons. */
export function reasonOf({ reason, status }: { reason: string | null; status?: { kind: string } | null }): string {
  const text = reason?.replace(/\nTo have it resolved: .*/, '') ?? '';
  return status?.kind === 'asking' ? text.replace(/^[\w-]+: /, '') : text;
}
