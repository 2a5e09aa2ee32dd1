import { join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };

export const VERSION = manifest.version;

/** A file that ships with muxcrew. This module sits one level below the package root, as source and as bundle. */
export function installed(...parts: string[]): string {
  return join(import.meta.dirname, '..', ...parts);
}
