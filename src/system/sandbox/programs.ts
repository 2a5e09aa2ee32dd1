import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { isInside } from '../home/inside.ts';
import type { Environment } from '../process/environment.ts';

const SYSTEM_PATH = ['/usr/bin', '/bin', '/usr/sbin', '/sbin'];
const SEARCH_PATHS = ['PATH', 'LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH', 'NODE_PATH', 'PYTHONPATH'];

/** The environment for a program outside the sandbox: it finds no program or library in a folder that commands can write. */
export function withoutWritablePaths(env: Environment, writable: string[]): Environment {
  const isSafe = (folder: string) => isAbsolute(folder) && !writable.some((one) => isInside(folder, one));
  const safe = { ...env };
  for (const name of SEARCH_PATHS) {
    const folders = env[name]?.split(delimiter).filter(isSafe) ?? [];
    if (folders.length > 0) safe[name] = folders.join(delimiter);
    else delete safe[name];
  }
  return safe;
}

/** Looks on the job's PATH, and then in the system's folders, which that may lack. */
export function findProgram(name: string, { PATH = '' }: Environment): string | undefined {
  return [...PATH.split(delimiter).filter(isAbsolute), ...SYSTEM_PATH].map((one) => join(one, name)).find(existsSync);
}

/** One of the tools that the sandbox is made of. The system's comes first, since that is never hidden. */
export function requireProgram(name: string, env: Environment): string {
  const path = findProgram(name, {}) ?? findProgram(name, env);
  if (!path) throw new Error(`${name} is not installed.`);
  return path;
}
