// The runner shares this with the daemon, so it loads no library.

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { learnSecrets } from '../../lib/secrets/known.ts';
import { secretsOfFile } from '../../lib/secrets/values.ts';
import { TOOL_FOLDER } from './unsaved-files.ts';

const LARGEST_BYTES = 100_000;
const MOST_FILES = 200;

/** Notes the secrets in the files that `.worktreeinclude` has had copied. Those nearest to the top come first. */
export function learnSecretsOfCopies(top: string, paths: string[]): void {
  for (const path of paths
    .filter((one) => !TOOL_FOLDER.test(one))
    .toSorted((a, b) => a.split('/').length - b.split('/').length)
    .slice(0, MOST_FILES)) {
    const found = statSync(join(top, path), { throwIfNoEntry: false });
    if (found?.isFile() && found.size <= LARGEST_BYTES)
      learnSecrets(secretsOfFile(readFileSync(join(top, path), 'utf8')));
  }
}
