import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { installed } from '../../install.ts';

export interface WorkerArchive {
  /** JSON of each file's text by its path, in gzip. A host needs only Node to unpack that. */
  bytes: Buffer;
  digest: string;
  /** The program that unpacks it there. */
  installer: string;
}

let shipped: WorkerArchive | undefined;

/** Read once, so that a daemon keeps to one version of the worker when muxcrew is upgraded under it. */
export function shippedArchive(): WorkerArchive {
  shipped ??= archiveOf(readFileSync(installed('dist', 'worker.json.gz')));
  return shipped;
}

export function archiveOf(bytes: Buffer): WorkerArchive {
  const digest = createHash('sha256').update(bytes).digest('hex').slice(0, 16);
  return { bytes, digest, installer: readFileSync(installed('dist', 'install-worker.cjs'), 'utf8') };
}
