import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { decisionView } from '../../core/decisions/view.ts';
import { projectIdAround } from '../board/list.ts';
import { sortedEntries } from './view.ts';

export const inboxOperations = {
  'inbox.list': defineOperation({
    summary: 'List the open decisions. What holds up the most comes first, and among equals the oldest',
    input: z.strictObject({ folder: inputs.folder.optional() }),
    output: z.object({
      decisions: z.array(decisionView),
      elsewhere: z.int().describe('How many more are open in other projects'),
    }),
    async handle(context, { folder }) {
      const { db } = context.store;
      const [open, here] = await Promise.all([findOpen(db), projectIdAround(context, folder)]);
      const decisions = (await sortedEntries(db, open))
        .filter(({ projectId }) => here === undefined || projectId === undefined || projectId === here)
        .map(({ view }) => view);
      return { decisions, elsewhere: open.length - decisions.length };
    },
  }),
};
