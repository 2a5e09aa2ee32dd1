import { readFileSync, statSync } from 'node:fs';
import { orUndefined } from './or-undefined.ts';

/** For a path in a worktree. Reading a pipe that a command has left there would never end. */
export const readIfFile = (path: string) =>
  orUndefined(() => (statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined));
