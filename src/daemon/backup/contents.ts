// A backup is a gzipped tar of a home's files, with these two beside them.
import { readdirSync } from 'node:fs';
import { z } from 'zod';

export const MANIFEST = 'backup.json';
export const DUMP = 'database.dump';

export const manifestShape = z.object({
  format: z.literal(1),
  version: z.string(),
  madeAt: z.string(),
  /** Where the home was. The database holds paths under it. */
  home: z.string(),
  postgres: z.number(),
});
export type Manifest = z.infer<typeof manifestShape>;

/** What belongs to this machine or this moment, or can be made again. A restore leaves it where it is. */
const LOCAL = [
  /^(postgres|lock|booted|token|service-env\.json|sign-in\.html)$/,
  /^(runs|worktrees|ready|checks|sandboxes|caches|self-tests|models|plugin-copies)$/,
  /\.(sock|draft|log(\.\d)?)$/,
  /^(\.s\.PGSQL|edit-|upload-|before-restore-)/,
];

/** The names in a home that a backup holds, and that a restore replaces. */
export function portableEntries(folder: string): string[] {
  return readdirSync(folder).filter(
    (name) => !LOCAL.some((pattern) => pattern.test(name)) && name !== MANIFEST && name !== DUMP,
  );
}
