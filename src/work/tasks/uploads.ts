import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inArray } from 'drizzle-orm';
import { z } from 'zod';
import { base64UpTo } from '../../core/api/bounded.ts';
import { defineOperation } from '../../core/api/operation.ts';
import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { keepBytes } from '../../knowledge/attachments/files.ts';
import { LARGEST_ATTACHMENT_BYTES } from '../../knowledge/attachments/limits.ts';
import { newId } from '../../lib/ids.ts';
import { idsOfJobs } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';

const HOUR_MS = 3_600_000;
const ABANDONED_MS = 24 * HOUR_MS;

export const uploadOperations = {
  'attachments.upload': defineOperation({
    summary: 'Keep a file for a day, so that a message can attach it by its path',
    input: z.strictObject({
      name: z.string().regex(/^[^/\0]{1,100}$/),
      base64: base64UpTo(LARGEST_ATTACHMENT_BYTES, '10 MB'),
    }),
    output: z.object({ path: z.string(), mediaType: z.string() }),
    handle: ({ home }, { name, base64 }) =>
      keepBytes(name, Buffer.from(base64, 'base64'), join(home.attachments, `upload-${newId()}`)),
  }),
};

/** Removes the attachments that belong to no job, once they are a day old. */
export function startUploadSweeper(context: Context): Stoppable {
  const { home, store } = context;
  async function pass(): Promise<void> {
    if (!existsSync(home.attachments)) return;
    const old = readdirSync(home.attachments).filter(
      (name) => Date.now() - statSync(join(home.attachments, name)).mtimeMs > ABANDONED_MS,
    );
    const owners = new Set(await idsOfJobs(store.db, inArray(jobs.id, old)));
    for (const name of old) if (!owners.has(name)) rmSync(join(home.attachments, name), { recursive: true });
  }
  return startBackgroundTask(context, { name: 'attachments', pass, everyMs: HOUR_MS });
}
