import { readFileSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { orUndefined } from '../lib/or-undefined.ts';
import { diffOf } from '../lib/text/line-diff.ts';
import { isInside } from '../system/home/inside.ts';
import type { ToolCall } from './contract.ts';

const LARGEST_COMPARED_BYTES = 1024 * 1024;

/** A path as a person who knows the worktree would write it. */
export function shortPath(path: string, cwd: string): string {
  return isInside(path, cwd) ? relative(cwd, path) || '.' : path;
}

/** A call that is no command, read or edit. The person is shown its whole input. */
export function otherToolCall(name: string, summary: string, input: unknown): ToolCall {
  return { name, summary, action: { kind: 'other', tool: name, details: JSON.stringify(input, null, 2) } };
}

/** What writing a whole file would change. */
export function diffOfWrite(path: string, cwd: string, content: string): string {
  const file = resolve(cwd, path);
  const found = isInside(file, cwd) ? orUndefined(() => statSync(file)) : undefined;
  const isComparable = found?.isFile() && found.size <= LARGEST_COMPARED_BYTES;
  const before = isComparable ? orUndefined(() => readFileSync(file, 'utf8')) : undefined;
  return diffOf(before ?? '', content);
}

export function versionIn(output: string): string | null {
  return /\d+\.\d+\.\d+/.exec(output)?.[0] ?? null;
}

export function fromEpochSeconds(seconds: number | null | undefined): string | null {
  return seconds ? new Date(seconds * 1000).toJSON() : null;
}

/** Providers give these the status of a rate limit, but no wait helps. Google words a real limit much like OpenAI's. */
const NO_CREDIT =
  /insufficient[_ ](quota|credit|balance|funds)|credit balance is too low|credits are depleted|out of credits|^quota exceeded\. check your plan|exceeded your current quota(?!.*(google|metric))/is;

export const isAboutNoCredit = (message: string) => NO_CREDIT.test(message);
