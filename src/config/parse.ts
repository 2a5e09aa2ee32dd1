import { parse, TomlError } from 'smol-toml';
import type { z } from 'zod';
import { Refusal } from '../refusal.ts';
import { decodeText } from '../text/file.ts';
import { explainIssue } from './explain.ts';

const LIMIT_BYTES = 1024 * 1024;

/** Reads a config file, or refuses with the file, the line and the fix. */
export async function parseConfig<Schema extends z.ZodType>(
  schema: Schema,
  bytes: Uint8Array,
  file: string,
): Promise<z.infer<Schema>> {
  if (bytes.length > LIMIT_BYTES) throw new Refusal('invalid', `${file} is over the limit of 1 MB. Shorten it.`);
  // A carriage return in a command of several lines would reach the shell.
  const text = decodeText(bytes, file).replaceAll('\r\n', '\n');
  const result = schema.safeParse(parseToml(text, file));
  if (result.success) return result.data;
  const { lineOfKey } = await import('./locate.ts');
  const faults = result.error.issues.flatMap((issue) => explainIssue(schema, issue));
  throw new Refusal(
    'invalid',
    faults.map(({ path, message }) => `${file}:${lineOfKey(text, path)}: ${message}`).join('\n'),
  );
}

function parseToml(text: string, file: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    const advice = 'A line reads key = value, with text in straight "quotes".';
    throw new Refusal(
      'invalid',
      `${file}:${error.line}: this is not valid TOML (${cause}). ${advice}\n${error.codeblock.trimEnd()}`,
    );
  }
}
