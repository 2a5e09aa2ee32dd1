import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { makeBackup } from './make.ts';

export const backupOperations = {
  'daemon.backup': defineOperation({
    summary: "Write the database and the home's files to one new file",
    input: z.strictObject({ file: inputs.folder }),
    output: z.object({ file: z.string(), bytes: z.number() }),
    handle: (context, { file }) =>
      context.inWorktree(context.home.root, async () => ({ file, bytes: await makeBackup(context, file) })),
  }),
};
