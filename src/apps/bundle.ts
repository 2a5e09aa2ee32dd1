// An app as one JSON text.
import { z } from 'zod';
import { validate } from '../core/api/server.ts';
import type { Context } from '../core/context.ts';
import { Refusal } from '../lib/refusal.ts';
import { requireExactNumbers } from '../lib/text/exact-numbers.ts';
import { parseObject } from '../lib/text/lines.ts';
import type { Db } from '../system/db/store.ts';
import { requireApp } from './find.ts';
import { install } from './lifecycle.ts';
import { Repository } from './repository.ts';
import { type Row, Rows } from './rows/rows.ts';
import { sourceFiles, sourceFrom } from './source.ts';

/** What an import can take in one request, once it is quoted. */
export const LARGEST_BUNDLE = 22_000_000;
const FORMAT = 'muxcrew-app-1';
const ALL_ROWS = 2 ** 31 - 1;

// Not strict: whatever else a bundle holds, such as SQL, is ignored.
const bundle = z.object({
  format: z.literal(FORMAT),
  files: sourceFiles,
  rows: z.record(z.string(), z.array(z.record(z.string(), z.unknown()))).default({}),
});

export async function exportApp(context: Context, name: string, withData: boolean) {
  const { app, rows } = await context.store.db.transaction((db) => readWhole(db, name, withData), {
    isolationLevel: 'repeatable read',
  });
  const files = await new Repository(context, app.id).filesAt(app.commit);
  const text = JSON.stringify({ format: FORMAT, files, rows });
  if (Buffer.byteLength(text) > LARGEST_BUNDLE)
    throw new Refusal(
      'invalid',
      `${app.id} is over the 22 MB that an import takes. Export it without data, and read its rows with: muxcrew app rows`,
    );
  return { name: `${app.id}.app.json`, text };
}

async function readWhole(db: Db, name: string, withData: boolean) {
  const app = await requireApp(db, name);
  const rows: Record<string, Row[]> = {};
  for (const model of withData ? app.manifest.models : [])
    rows[model.name] = await new Rows(db, app, model.name).list({ limit: ALL_ROWS });
  return { app, rows };
}

/** Gives the id of the installed app. */
export function importApp(context: Context, text: string): Promise<string> {
  const content = parseObject(text);
  if (content?.format !== FORMAT)
    throw new Refusal('invalid', 'That is no export of an app. To install a folder: muxcrew app install FOLDER');
  requireExactNumbers(text);
  const { files, rows } = validate(bundle, content);
  return install(context, sourceFrom(files), { rows });
}
