import type { Command } from 'commander';
import { readText } from '../../lib/text/file.ts';
import { LONGEST_MESSAGE_BYTES } from '../../work/tasks/input-limits.ts';

/** A text that is given either as an argument or with `--file`. */
export async function textOrFile(
  command: Command,
  noun: string,
  text: string | undefined,
  file: string | undefined,
): Promise<string> {
  if (file === undefined && text !== undefined) return text;
  if (file !== undefined && text === undefined) return readText(file, LONGEST_MESSAGE_BYTES);
  return command.error(`error: give the ${noun} either as one quoted argument or with --file`);
}
