import { z } from 'zod';
import { DECISION_STATES, type Decision } from './tables.ts';

const option = z.object({
  id: z.string(),
  label: z.string(),
  description: z.string().optional(),
  key: z.string().optional(),
  role: z.enum(['approve', 'deny']).optional(),
  isHarmless: z.boolean().optional().describe('It needs no confirming'),
  editable: z.string().optional().describe('A text of its own, which an answer that chooses it may edit'),
});

export const decisionView = z.object({
  id: z.string(),
  kind: z.string(),
  jobId: z.string().nullable(),
  runId: z.string().nullable().describe('The run that waits for it, if one does'),
  title: z.string(),
  body: z.string(),
  warnings: z.array(z.string()).describe('What has come up since it was opened, and does not void it'),
  options: z.array(option),
  multiple: z.boolean(),
  freeText: z.boolean(),
  editable: z.string().nullable(),
  digest: z.string(),
  state: z.enum(DECISION_STATES),
  answer: z
    .object({ options: z.array(z.string()), note: z.string().optional(), edited: z.string().optional() })
    .nullable(),
  answeredBy: z.string().nullable(),
  answeredVia: z.string().nullable(),
  voidReason: z.string().nullable(),
  outcome: z.string().nullable().describe('For a merge that was approved: how it ended'),
  createdAt: z.iso.datetime(),
  closedAt: z.iso.datetime().nullable(),
});

export function viewDecision({ id, card, subject: _subject, ...rest }: Decision): z.infer<typeof decisionView> {
  return {
    id,
    ...card,
    warnings: [],
    ...rest,
    createdAt: rest.createdAt.toISOString(),
    closedAt: rest.closedAt?.toISOString() ?? null,
  };
}
