import { createHash } from 'node:crypto';

/** Names exact content. */
export function digestOf(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex');
}
