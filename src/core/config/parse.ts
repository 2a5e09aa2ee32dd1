import { parse, TomlError } from 'smol-toml';
import type { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { decodeText } from '../../lib/text/file.ts';
import { plainIssue } from '../../lib/text/plain-issue.ts';
import { adviceOnStrayMarks } from '../../lib/text/stray-marks.ts';
import { explainIssue, MOST_FAULTS } from './explain.ts';

const LIMIT_BYTES = 1024 * 1024;

export function requireConfigSize(bytes: number, file: string): void {
  if (bytes > LIMIT_BYTES) throw new Refusal('invalid', `${file} is over the limit of 1 MB. Shorten it.`);
}

/** Reads a config file, or refuses with the file, the line and the fix. */
export async function parseConfig<Schema extends z.ZodType>(
  schema: Schema,
  bytes: Uint8Array,
  file: string,
): Promise<z.infer<Schema>> {
  requireConfigSize(bytes.length, file);
  // A carriage return in a command of several lines would reach the shell.
  const text = decodeText(bytes, file).replace(/\r\n?/g, '\n');
  const result = schema.safeParse(parseToml(text, file), { error: plainIssue });
  if (result.success) return result.data;
  const { linesOfKeys } = await import('./locate.ts');
  const faults = result.error.issues
    .slice(0, MOST_FAULTS)
    .flatMap((issue) => explainIssue(schema, issue))
    .slice(0, MOST_FAULTS);
  const paths = faults.map(({ path }) => path);
  const lines = linesOfKeys(text, paths);
  throw new Refusal(
    'invalid',
    faults.map(({ message }, at) => `${file}:${lines[at]}: ${shorten(message, 500)}`).join('\n'),
  );
}

function parseToml(text: string, file: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    const advice =
      adviceOnStrayMarks(text.split('\n')[error.line - 1]) ??
      'A line reads key = value, with text in straight "quotes".';
    throw new Refusal(
      'invalid',
      `${file}:${error.line}: this is not valid TOML (${cause}). ${advice}\n${shorten(error.codeblock.trimEnd(), 2000)}`,
    );
  }
}
