// The runner shares this with the daemon, so it loads no library.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { flush } from '../home/durable.ts';
import type { Environment } from '../process/environment.ts';

/** Left to itself, git flushes none of these. A power cut then leaves empty files in their place. */
const FLUSHING = "'core.fsync=loose-object,reference,index' 'core.fsyncMethod=batch'";

export function withFlushingGit(env: Environment): Environment {
  const given = env.GIT_CONFIG_PARAMETERS;
  return given?.includes(FLUSHING) ? env : { ...env, GIT_CONFIG_PARAMETERS: given ? `${given} ${FLUSHING}` : FLUSHING };
}

/** The repository's own git folder, given that of any of its worktrees. */
export function followCommondir(gitFolder: string): string {
  const pointer = join(gitFolder, 'commondir');
  return existsSync(pointer) ? resolve(gitFolder, readFileSync(pointer, 'utf8').trim()) : gitFolder;
}

/** git flushes a ref's content, but not the renaming that puts it in force. */
export function flushRef(gitFolder: string, ref: string): Promise<void> {
  const common = followCommondir(gitFolder);
  return flush(dirname(join(common, ref)), join(common, 'reftable'));
}
