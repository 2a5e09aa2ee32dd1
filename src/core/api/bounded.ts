// Inputs with limits that zod lacks. Each states its limit in OpenAPI too.

import { z } from 'zod';
import { orUndefined } from '../../lib/or-undefined.ts';
import { megabytes } from '../../lib/text/quantities.ts';
import { LARGEST_YAML_BYTES } from '../../lib/text/yaml-file.ts';

export function textUpTo(bytes: number, refusal: string) {
  // Its length is known at once, and no text has fewer bytes than that.
  return z
    .string()
    .max(bytes, { error: refusal, abort: true })
    .refine((text) => Buffer.byteLength(text) <= bytes, refusal);
}

export const yamlText = textUpTo(LARGEST_YAML_BYTES, 'The file is over the limit of 200 KB. Shorten it.');

export function base64UpTo(bytes: number, size = megabytes(bytes)) {
  const refusal = `The file is over the limit of ${size}. Make it smaller.`;
  return z
    .string()
    .max(4 * Math.ceil(bytes / 3), { error: refusal, abort: true })
    .refine((text) => Buffer.byteLength(text, 'base64') <= bytes, refusal);
}

export function tableUpTo<Value extends z.ZodType>(most: number, value: Value) {
  return z
    .record(z.string().max(1000), value)
    .refine((table) => Object.keys(table).length <= most, `the limit is ${most} entries`)
    .meta({ maxProperties: most });
}

export function jsonUpTo(length: number) {
  return z
    .unknown()
    .refine(
      (value) => lengthAsJson(value) <= length,
      `it is nested too deeply, or over the limit of ${length} characters`,
    )
    .meta({ 'x-maxJsonLength': length });
}

function lengthAsJson(value: unknown): number {
  // Very deep nesting overflows the stack.
  return orUndefined(() => JSON.stringify(value ?? null).length) ?? Number.POSITIVE_INFINITY;
}
