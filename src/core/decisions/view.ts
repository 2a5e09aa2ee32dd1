import { z } from 'zod';
import { sectionsOfCard } from './sections.ts';
import { DECISION_STATES, type Decision } from './tables.ts';

const option = z.object({
  id: z.string(),
  label: z.string(),
  description: z.string().optional(),
  key: z.string().optional(),
  role: z.enum(['approve', 'deny']).optional(),
  isHarmless: z.boolean().optional().describe('It needs no confirming'),
  question: z.string().optional().describe('To be asked first'),
  editable: z.string().optional().describe('A text of its own, which an answer that chooses it may edit'),
  notePrompt: z.string().optional().describe('It takes a note, to be asked for with these words'),
});

const text = z.string();
const size = z.int().nullable();
const section = z.discriminatedUnion('kind', [
  z.object({
    kind: z.enum(['warning', 'note', 'cost']),
    text,
    isBlocker: z.boolean().optional().describe('It cannot land as things are'),
  }),
  z.object({ kind: z.literal('check'), text, state: z.enum(['passed', 'failed', 'none']) }),
  z.object({
    kind: z.literal('files'),
    text,
    files: z.array(z.object({ path: text, added: size, removed: size, flag: text.optional() })),
    more: z.int().describe('How many are not listed'),
  }),
  z.object({
    kind: z.literal('summary'),
    heading: text.optional(),
    text: text.describe("An agent's words, in Markdown"),
  }),
  z.object({ kind: z.literal('code'), heading: text.optional(), text }),
]);

export const decisionView = z.object({
  id: z.string(),
  kind: z.string(),
  jobId: z.string().nullable(),
  runId: z.string().nullable().describe('The run that waits for it, if one does'),
  jobTitle: text.nullable().describe('Of its job, or the name of its routine'),
  project: text.nullable().describe("The project's folder"),
  projectName: text.nullable().describe('As short as tells it from the other projects'),
  host: text.nullable().describe('Where its job runs, and so where a command that it asks about would'),
  holdsUp: text.nullable().describe('What waits for it, as a phrase'),
  title: z.string(),
  body: z.string(),
  warnings: z.array(z.string()).describe('What has come up since it was opened, and does not void it'),
  sections: z.array(section).describe('The warnings and the body in parts, the riskiest first'),
  options: z.array(option).describe('The likeliest first'),
  multiple: z.boolean(),
  freeText: z.boolean(),
  editable: z.string().nullable(),
  digest: z.string(),
  isRevised: z.boolean().optional().describe('It has changed since it was opened, so an approval must give its digest'),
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

export type DecisionView = z.infer<typeof decisionView>;

export function viewDecision({ id, card: stored, subject: _subject, ...rest }: Decision): DecisionView {
  const { owner: _owner, ...card } = stored;
  return {
    id,
    ...card,
    sections: sectionsOfCard(card),
    warnings: [],
    jobTitle: null,
    project: null,
    projectName: null,
    host: null,
    holdsUp: null,
    ...rest,
    createdAt: rest.createdAt.toISOString(),
    closedAt: rest.closedAt?.toISOString() ?? null,
  };
}
