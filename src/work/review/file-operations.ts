import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { z } from 'zod';
import { textUpTo } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { confine } from '../../core/projects/confine.ts';
import { locateFolder } from '../../core/projects/find.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { saveFile } from '../../system/home/durable.ts';
import { syncJob } from '../hosts/copies.ts';
import { findJob } from '../jobs/find.ts';
import { locatePath } from '../jobs/parts.ts';
import { worktreeOf } from '../jobs/types.ts';
import { takeInEdits } from '../merge/review.ts';

const LARGEST_BYTES = 2_000_000;
const BOM = '\ufeff';

const oneFile = z.strictObject({
  job: inputs.id.optional().describe('The job whose worktree it is in'),
  folder: inputs.folder.optional().describe('With no job: the project whose checkout it is in'),
  path: z.string().regex(/^[^\0]{1,4096}$/),
});
const content = z.object({ text: z.string(), digest: z.string() });

async function editableFile(context: Context, which: z.output<typeof oneFile>): Promise<string> {
  const { job, folder } = which;
  const inJob = job ? locatePath(await findJob(context.store.db, job), which.path) : undefined;
  if (inJob) await syncJob(context, inJob.part);
  const root = inJob ? worktreeOf(inJob.part) : folder && (await locateFolder(context, folder)).project?.path;
  if (!root || !existsSync(root))
    throw new Refusal(
      'missing',
      job ? `Job ${job} has no worktree right now.` : 'That folder is no project of muxcrew.',
    );
  const { file, size } = confine(context, realpathSync(root), inJob?.path ?? which.path);
  if (size > LARGEST_BYTES) throw new Refusal('invalid', `${which.path} is over the editor's limit of 2 MB.`);
  return file;
}

function read(file: string, name: string) {
  const bytes = readFileSync(file);
  if (bytes.includes(0)) throw new Refusal('invalid', `${name} is not text.`);
  return {
    text: decodeText(bytes, name),
    digest: digestOf(bytes.toString()),
    hasBom: bytes.toString('utf8', 0, 3) === BOM,
  };
}

export const fileOperations = {
  'files.read': defineOperation({
    summary: "Read a text file of a job's worktree or a project's checkout",
    input: oneFile,
    output: content,
    async handle(context, which) {
      const { text, digest } = read(await editableFile(context, which), which.path);
      return { text, digest };
    },
  }),

  'files.write': defineOperation({
    summary: 'Change such a file, unless it has changed since it was read',
    input: oneFile.extend({
      text: textUpTo(LARGEST_BYTES - 3, "That is over the editor's limit of 2 MB.").regex(
        /^[^\0]*$/,
        'The text has a NUL character, so it could not be opened again.',
      ),
      digest: z.string().max(100).describe('As it was read'),
    }),
    output: content.pick({ digest: true }),
    async handle(context, { text, digest, ...which }) {
      const file = await editableFile(context, which);
      const now = read(file, which.path);
      if (now.digest !== digest)
        throw new Refusal(
          'conflict',
          `${which.path} has changed since you opened it, so nothing was saved. Read it again, and make your change to that.`,
        );
      const whole = now.hasBom ? BOM + text : text;
      saveFile(file, whole);
      if (which.job) await syncJob(context, await findJob(context.store.db, which.job));
      await context.store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'file.saved', path: which.path }));
      if (which.job) await takeInEdits(context, which.job, true);
      return { digest: digestOf(Buffer.from(whole).toString()) };
    },
  }),
};
