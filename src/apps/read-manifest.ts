import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../lib/refusal.ts';
import { readText } from '../lib/text/file.ts';
import { LARGEST_YAML_BYTES } from '../lib/text/yaml-file.ts';
import { MANIFEST, type Manifest } from './manifest.ts';
import { parseManifest } from './parse.ts';

export async function readManifest(folder: string): Promise<{ manifest: Manifest; text: string }> {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) throw new Refusal('missing', `${folder} has no ${MANIFEST}. Name the folder of an app.`);
  const text = await readText(path, LARGEST_YAML_BYTES);
  return { manifest: parseManifest(text, path), text };
}
