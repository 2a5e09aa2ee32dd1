// Settings for the git that muxcrew runs outside the sandbox, in a worktree that commands have had.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { shellWord } from '../../../lib/text/shell-word.ts';
import { replaceFile } from '../../home/durable.ts';
import { words } from '../scripts.ts';
import { OUTSIDE_CONFIG } from './untrusted.ts';

/** These are installed programs, and write to the git folder. */
const KNOWN_FILTER = /^["']?(\S*\/)?git[- ](lfs|crypt|annex)\b/;

/** The arguments for git that list what `writeOutsideConfig` needs. */
export const LIST_DRIVERS = [
  'config',
  '-z',
  '--get-regexp',
  '^(filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver)$',
];

/** A filter or a merge driver of the person's may name a script in the worktree, so each call gets a sandbox. */
export async function writeOutsideConfig(
  gitFolder: string,
  drivers: string,
  enterOnce: () => Promise<string[]>,
): Promise<void> {
  const [wrapped, required] = [[] as string[], [] as string[]];
  for (const entry of drivers.split('\0')) {
    const [, section, name = '', key, command = ''] = /^(\w+)\.(.+)\.(\w+)\n(.+)$/s.exec(entry) ?? [];
    if (!section || KNOWN_FILTER.test(command)) continue;
    // git quotes what it puts in the place of these, so they have to stay out of our own quotes.
    const places: string[] = [];
    const script = command.replace(/%[%fOABLPSXY]/g, (one) => (one === '%%' ? '%' : `"\${${places.push(one)}}"`));
    const line = `${words([...(await enterOnce()), '/bin/sh', '-c']).replaceAll('%', '%%')} ${shellWord(script).replaceAll('%', '%%')} sh ${places.join(' ')}`;
    const heading = `[${section} ${quoted(name)}]`;
    wrapped.push(heading, `${key} = ${quoted(line)}`);
    // Otherwise git would store the unfiltered file when the filter lacks a hidden key.
    if (key === 'clean' && drivers.includes(`filter.${name}.smudge\n`)) required.push(heading, 'required = true');
  }
  const own = ['[core]', 'hooksPath = /dev/null', 'fsmonitor = false', '[submodule]', 'recurse = false'];
  for (const [name, lines] of [
    ['muxcrew-required-filters', required],
    [OUTSIDE_CONFIG, [...own, ...wrapped, ...required]],
  ] as const) {
    const [file, text] = [join(gitFolder, name), lines.map((line) => `${line}\n`).join('')];
    if ((orUndefined(() => readFileSync(file, 'utf8')) ?? '') !== text) replaceFile(file, text);
  }
}

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
