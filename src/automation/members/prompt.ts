import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Context } from '../../core/context.ts';
import type { Reference } from '../../knowledge/agents/quote-outside-text.ts';
import { readText } from '../../lib/text/file.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Part } from '../../work/conversations/agent-task.ts';
import { askForTexts } from '../../work/conversations/commit-and-pull-texts.ts';
import { aboutRepositories, whereToStay } from '../../work/conversations/prompts.ts';
import type { Crew } from '../../work/jobs/crew.ts';
import { briefOf, membersOf } from '../../work/jobs/find.ts';
import type { Site } from '../../work/jobs/site.ts';
import { type AgentJob, worktreeOf } from '../../work/jobs/types.ts';
import { warnOnJob } from '../../work/jobs/write.ts';
import { referToAttempt } from './attempts.ts';
import { isActive } from './roster.ts';
import { stepOf, stepsOf } from './steps.ts';

const USUAL_FILE = 'ORCHESTRATE.md';
const LARGEST_BYTES = 200_000;
const DEFAULT_INSTRUCTIONS =
  'Keep to your role. Hand on work that stands on its own, since no teammate sees your conversation. Say what you did and what is left, briefly.';
const HOW_TO_PICK = 'To keep the files of one attempt, end with a line like "PICK: 2". The others are dropped.';

const DUTIES = {
  crew: {
    leader:
      'You lead. Hand out work with agent_send, to a member or a role, and end your turn: their reports come back to you. When you end a turn with nothing handed out, the job is done, and your last message is its summary.',
    other:
      'Do what you are sent. Hand work on with agent_send, or just end your turn: your last message then goes to the leader. ask_manager gets you an answer from the leader.',
  },
  organization: {
    leader:
      'You manage, and change no file. Study the code, write one assignment for each specialist that is needed with agent_send, in the order in which they should work, and end your turn. When their reports are in, assign more, or end with a summary of the whole.',
    other:
      'Do your assignment, and end your turn with a report. If it leaves you in doubt, use ask_manager, three times at most.',
  },
};

/** What a member is told besides its messages and its own agent's file. */
export async function memberPrompt(context: Context, site: Site, job: AgentJob): Promise<Part> {
  const { db } = context.store;
  const crew = job.crew as Crew;
  const own = site.job;
  const members = await membersOf(db, job.id);
  const step = stepOf(job, own);
  const { pattern } = crew;
  const duties = pattern === 'crew' || pattern === 'organization' ? DUTIES[pattern] : undefined;
  const attempts = await attemptsBefore(site, job, members);
  const instructions = [
    `You are ${own.seat}, one of several agents on one job for a person who uses muxcrew.`,
    worktreeOf(own)
      ? 'You work in a git worktree of your own.'
      : 'You share this folder with the others, so leave their changes in place.',
    `${whereToStay(site)}, and neither commit nor push. When all are done, the person reviews the whole.`,
    ...aboutRepositories(site),
    site.settings.check && `By then this check must pass: ${site.settings.check}`,
    duties?.[own.seat === crew.members[0]?.name ? 'leader' : 'other'],
    duties && own.seat === crew.members[0]?.name && !site.project.inPlace && (await askForTexts(site, job)),
    pattern !== 'workflow' && (await readTeamInstructions(context, site, job)),
  ];
  const request = [
    own.isPlanning && 'In this turn you can read, and change nothing.',
    attempts.length > 0 && HOW_TO_PICK,
    crew.members.length > 0 && rosterOf(crew, members),
  ];
  return {
    instructions: instructions.filter(Boolean).join('\n'),
    request: request.filter(Boolean).join('\n\n') || undefined,
    references: attempts,
    hasTools: duties !== undefined,
    // What another agent has written names no file and no skill.
    named: `${await briefOf(db, job.id)}\n${step?.prompt ?? ''}`,
  };
}

function rosterOf({ members: specs }: Crew, members: AgentJob[]): string {
  const lines = specs.map(({ name, role, engine }, index) => {
    const isBusy = members.some((one) => one.seat === name && isActive(one));
    const facts = [index === 0 && 'leader', role, engine, isBusy ? 'at work' : 'free'].filter(Boolean);
    return `- ${name} (${facts.join(', ')})`;
  });
  return `The team right now:\n${lines.join('\n')}`;
}

async function attemptsBefore(site: Site, job: AgentJob, members: AgentJob[]): Promise<Reference[]> {
  const needs = stepOf(job, site.job)?.needs ?? [];
  const row = (await stepsOf(site.store.db, job.id)).find(
    ({ id, pick }) =>
      needs.includes(id) && pick === null && job.crew?.steps?.some((step) => step.id === id && step.isIsolated),
  );
  const made = (row?.memberIds ?? []).flatMap((id, index) => {
    const attempt = members.find((one) => one.id === id && one.state === 'done');
    return attempt ? referToAttempt(site, attempt, index + 1) : [];
  });
  return Promise.all(made);
}

/** What stands above the file's first `---` is for people. */
async function readTeamInstructions(context: Context, { settings, repo }: Site, job: AgentJob): Promise<string> {
  const file = resolve(repo.path, settings.orchestrate?.replace(/^~(?=\/)/, repo.env.HOME ?? '') ?? USUAL_FILE);
  // A repository could make the usual file a link to any of the person's.
  const isThere = existsSync(file) && (settings.orchestrate !== undefined || isInside(realpathSync(file), repo.path));
  const text = isThere ? (await readText(file, LARGEST_BYTES)).replace(/\r\n?/g, '\n') : '';
  const ways = /^---[ \t]*$([\s\S]*)/m.exec(text)?.[1]?.trim();
  const fault = isThere ? 'has no text below a line of ---' : 'is not there';
  if (!ways && (isThere || settings.orchestrate))
    await warnOnJob(context, job.id, `${file} ${fault}, so the built-in wording is used.`);
  return ways || DEFAULT_INSTRUCTIONS;
}
