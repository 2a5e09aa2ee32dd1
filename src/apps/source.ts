import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { listIndexable } from '../knowledge/search/listing.ts';
import { Refusal } from '../lib/refusal.ts';
import { decodeText } from '../lib/text/file.ts';
import type { Checkout } from '../system/git/run.ts';
import { MANIFEST, type Manifest } from './manifest.ts';
import { parseManifest } from './parse.ts';
import { readManifest } from './read-manifest.ts';

const MOST_FILES = 2000;
const LARGEST_BYTES = 15_000_000;

const isPlainPath = (path: string) =>
  path.split('/').every((part) => /^[^\0\\]{1,255}$/.test(part) && !/^(\.\.?|\.git|\.muxcrew)$/i.test(part));

export const sourceFiles = z
  .array(
    z.object({
      path: z.string().max(1000).refine(isPlainPath, 'it must be a plain path within the app'),
      base64: z.string(),
      isExecutable: z.boolean().optional(),
    }),
  )
  .max(MOST_FILES)
  .refine((all) => new Set(all.map(({ path }) => path.toLowerCase())).size === all.length, 'two have the same path');
export type SourceFile = z.infer<typeof sourceFiles>[number];

export interface Source {
  manifest: Manifest;
  files: SourceFile[];
}

export const manifestAlone = (text: string): SourceFile[] => [
  { path: MANIFEST, base64: Buffer.from(text).toString('base64') },
];

/** Of an app with `runtime: module`, only the manifest is taken. */
export function sourceFrom(files: SourceFile[]): Source {
  const own = files.find(({ path }) => path === MANIFEST);
  if (!own) throw new Refusal('invalid', `It has no ${MANIFEST}.`);
  const manifest = parseManifest(decodeText(Buffer.from(own.base64, 'base64'), MANIFEST), MANIFEST);
  return { manifest, files: manifest.runtime === 'module' ? [own] : files };
}

/** Without links, packages, files of secrets and what git would ignore. */
export async function readSource(folder: Checkout): Promise<Source> {
  const { manifest, text } = await readManifest(folder.path);
  if (manifest.runtime === 'module') return { manifest, files: manifestAlone(text) };
  const listed = (await listIndexable(folder, ['node_modules', '.muxcrew', `/${MANIFEST}`], true)).files;
  if (listed.length >= MOST_FILES || listed.reduce((sum, { size }) => sum + size, 0) > LARGEST_BYTES)
    throw new Refusal(
      'invalid',
      `${folder.path} is over the limit of ${MOST_FILES} files and 15 MB. Name what is built in its .gitignore.`,
    );
  const read = (path: string) => ({
    path,
    base64: readFileSync(join(folder.path, path), 'base64'),
    isExecutable: (lstatSync(join(folder.path, path)).mode & 0o100) > 0,
  });
  return { manifest, files: [...manifestAlone(text), ...listed.map(({ path }) => read(path))] };
}
