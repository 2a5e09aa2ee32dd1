import { z } from 'zod';
import { decisionView } from '../../core/decisions/view.ts';
import { RUN_STATES } from '../../core/runs/tables.ts';
import { spendView } from '../../core/spend/totals.ts';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { plainFields } from '../tasks/field-schemas.ts';
import { actionsView } from './actions.ts';
import { costView } from './cost.ts';
import { KINDS, ORIGINS } from './kinds.ts';
import { JOB_STATES } from './states.ts';
import { STATUS_KINDS } from './status.ts';

const text = z.string();
const optionalText = text.nullable();

export const jobView = z.object({
  id: text,
  title: text,
  state: z.enum(JOB_STATES),
  status: z
    .object({ kind: z.enum(STATUS_KINDS) })
    .nullable()
    .describe('Why it is in that state'),
  reason: optionalText.describe('The same as a sentence'),
  branch: optionalText,
  worktree: optionalText,
  spend: spendView,
  project: text.describe("The project's folder"),
  inPlace: z.boolean(),
  engine: text,
  host: text.describe('Where it runs: local, the name of a host, or any while it waits for one'),
  createdAt: z.iso.datetime(),
});

export const diffSizeView = z
  .object({ files: z.int(), added: z.int(), removed: z.int() })
  .nullable()
  .describe('Of the work as it was last handed in');

export const conflictsView = z
  .array(
    z.object({
      jobId: optionalText.describe('Null for its base'),
      title: text.optional().describe("That job's"),
      base: text.optional().describe('Which base, for a job over several repositories'),
      files: z.array(text),
    }),
  )
  .describe('What it will conflict with, going by the last checkpoints');

export const pullView = z.object({
  number: z.int(),
  url: text,
  isOpen: z.boolean(),
  continued: z.object({ branch: text, whyNoPush: text.optional() }).optional().describe('Set if the job began from it'),
  checks: z.array(
    z.object({ name: text, state: z.enum(['passed', 'failed', 'pending', 'stopped']), url: optionalText }),
  ),
});

export const previewView = z.object({
  id: text.describe('For attach and log'),
  isLive: z.boolean(),
  url: optionalText.describe('Once its port is open'),
  reason: optionalText,
});

const commentView = z.object({
  id: text,
  author: text,
  by: z.enum(['person', 'agent', 'muxcrew']),
  text,
  createdAt: z.iso.datetime(),
});

export const jobDetails = jobView.extend({
  brief: text,
  kind: z.enum(KINDS),
  origin: z.enum(ORIGINS),
  parentId: optionalText.describe('For a mention, a preview, a member or a revert: the job that it is about'),
  source: optionalText.describe('The issue that it was imported from'),
  after: z.array(text).describe('The jobs that must land before it starts'),
  titles: z.record(text, text).describe('Of the jobs in parentId, after and conflicts, by id'),
  bakeoff: optionalText.describe('Shared by the jobs that compete on one brief'),
  crew: z.object({ name: text, pattern: text }).nullable().describe('The team or the workflow that does it'),
  conflicts: conflictsView,
  pullRequest: pullView.nullable(),
  preview: previewView.nullable(),
  hasEarlierReview: z.boolean(),
  startedFrom: optionalText.describe('The earlier work that it began with, in words'),
  stackedOn: optionalText.describe('The job that it builds on, which has to land first'),
  hostFault: optionalText.describe('Set while its host cannot be reached, so that what is shown may be old'),
  isDiscarded: z.boolean(),
  isPlanning: z.boolean(),
  agent: optionalText,
  skills: z.array(text),
  pages: z.array(z.object({ id: text, name: text, title: text })).describe('The wiki pages that are attached to it'),
  filedAs: text.nullable().describe('For research: the name of the wiki page that it was filed as'),
  filedPage: z.object({ id: text, title: text }).nullable().describe('That page'),
  attachments: z.array(z.object({ path: text, mediaType: text })),
  comments: z.array(commentView),
  replying: z
    .array(z.object({ id: text, agent: text }))
    .describe('The threads of mentioned agents that have yet to reply'),
  base: optionalText,
  model: optionalText,
  tier: z.enum(TIER_CHOICES).nullable(),
  ...z.object(plainFields).required().shape,
  actions: actionsView,
  budgetUsd: z.number().nullable().describe('Its own, if it was given one'),
  isHeld: z.boolean().describe('A cap, a rate limit or a pause keeps it in the queue'),
  ...costView.shape,
  mode: z.enum(MODES),
  port: z.int().nullable(),
  setupCommand: optionalText,
  repositories: z
    .array(
      z.object({
        name: text,
        project: text,
        prefix: text.describe('What its paths begin with in a diff, a card or a comment'),
        base: text,
        branch: text,
        worktree: text,
        commit: optionalText,
        landed: z.array(text).describe('Its commits on its base. A job that is not done may have some'),
        pullRequest: pullView.nullable(),
      }),
    )
    .describe('Each that it works in, its own first'),
  checkCommand: optionalText,
  check: z.object({ command: text, passed: z.boolean(), summary: text, output: text.optional() }).nullable(),
  diffSize: diffSizeView,
  summary: optionalText,
  plans: z
    .array(z.object({ text, by: z.enum(['agent', 'person']), approved: z.boolean() }))
    .describe('Every version, oldest first'),
  commit: optionalText,
  landed: optionalText.describe('The commit that it added to its base'),
  cleanup: z.enum(['due', 'removed', 'kept']).nullable(),
  recoveryRef: optionalText,
  runs: z.array(
    z.object({
      id: text,
      purpose: text,
      state: z.enum(RUN_STATES),
      outcome: optionalText,
      engine: optionalText,
      model: optionalText,
      tier: optionalText,
      tierRule: optionalText.describe('The rule by which --tier auto chose'),
      spend: spendView,
      createdAt: z.iso.datetime(),
      endedAt: z.iso.datetime().nullable(),
    }),
  ),
  decisions: z.array(decisionView).describe('Those that are open'),
  seq: z.int().describe('Events after this one may not show here yet'),
});
