import { existsSync } from 'node:fs';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { listFiles, MOST_FILES } from '../../core/projects/files.ts';
import { Refusal } from '../../lib/refusal.ts';
import { PAGE_SIZE, readJobEvents } from '../../system/db/events.ts';
import { Json } from '../../system/db/json.ts';
import { syncJob } from '../hosts/copies.ts';
import { findJob } from './find.ts';
import { prefixOf } from './parts.ts';
import { siteOf } from './site.ts';
import { asAgentJob } from './types.ts';

const cursor = z.int().min(0).optional();

/** What a job has said, and the files that it works on. */
export const readingOperations = {
  'jobs.events': defineOperation({
    summary: "Read a stretch of a job's events, oldest first. With no cursor, the latest",
    input: z.strictObject({
      id: inputs.id,
      after: cursor,
      before: cursor,
      types: z
        .array(z.string().regex(/^[\w.-]{1,64}$/))
        .max(100)
        .optional(),
      limit: z.int().min(1).max(PAGE_SIZE).default(PAGE_SIZE),
    }),
    output: z.array(z.looseObject({ seq: z.int(), type: z.string() })),
    async handle({ store: { db } }, { id, ...stretch }) {
      const lines = await readJobEvents(db, { jobId: (await findJob(db, id)).id, ...stretch });
      return new Json(`[${lines.join(',')}]`);
    },
  }),

  'jobs.files': defineOperation({
    summary: "List the files of a job's worktree, or of the checkout that it is for",
    input: z.strictObject({ id: inputs.id, place: z.enum(['worktree', 'checkout']) }),
    output: z.object({
      root: z.string(),
      paths: z.array(z.string()).describe(`Without ignored files, and at most ${MOST_FILES}`),
      count: z.int(),
    }),
    async handle(context, { id, place }) {
      const site = await siteOf(context, asAgentJob(await findJob(context.store.db, id)));
      const { job, repo, workplace } = site;
      if (place === 'worktree') await syncJob(context, job);
      const folder = place === 'worktree' ? workplace : repo;
      if (!existsSync(folder.path)) throw new Refusal('missing', `Job ${job.id} has no worktree right now.`);
      const { paths, count } = await listFiles(folder);
      const all = { root: folder.path, paths, count };
      for (const other of place === 'worktree' ? site.others : []) {
        const found = existsSync(other.workplace.path) ? await listFiles(other.workplace) : { paths: [], count: 0 };
        all.paths = [...all.paths, ...found.paths.map((path) => prefixOf(other.job) + path)].slice(0, MOST_FILES);
        all.count += found.count;
      }
      return all;
    },
  }),
};
