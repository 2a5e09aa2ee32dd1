import { readFileSync, realpathSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isProtected } from '../../engines/policy/paths.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Reference } from './quote-outside-text.ts';

const LARGEST_FILE_BYTES = 10 * 1024 * 1024;

/**
 * The text that `path` or `path:120-160` stands for, from the first of these folders that has it. Undefined if it
 * names no file, since an `@` has many other uses.
 */
export function referToFile(mention: string, folders: string[], neverWrite: string[]): Reference | undefined {
  const [, path = '', first, last = first] = /^([^\0]*?)(?::(\d+)(?:-(\d+))?)?$/.exec(mention) ?? [];
  const root = folders.find((folder) => isFile(resolve(folder, path)));
  if (!root) return undefined;
  const unsent = (why: string) => ({ kind: 'file', name: mention, text: `It was not sent: ${why}.`, withheld: why });

  // An agent may have written the brief, and must not get by this way what its guards would refuse.
  const [file, top] = [realpathSync(resolve(root, path)), realpathSync(root)];
  if (!isInside(file, top)) return unsent('it is outside the project');
  if (isProtected(relative(top, file), neverWrite)) return unsent('such a file may hold secrets');
  if (statSync(file).size > LARGEST_FILE_BYTES) return unsent('it is over 10 MB');
  const text = readFileSync(file, 'utf8');
  if (text.includes('\0')) return unsent('it is not text');
  if (!first) return { kind: 'file', name: mention, text };

  const lines = text.replace(/\n$/, '').split('\n');
  const [from = 1, to = 1] = [first, last].map(Number).sort((a, b) => a - b);
  if (from > lines.length) return unsent(`it has only ${lines.length} lines`);
  return { kind: 'file', name: mention, text: lines.slice(Math.max(0, from - 1), to).join('\n') };
}

export function isFile(path: string): boolean {
  // Any text can follow an @, and much of it is no path at all.
  return orUndefined(() => statSync(path).isFile()) ?? false;
}
