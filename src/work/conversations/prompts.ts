import { basename } from 'node:path';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf, findCheckout } from '../jobs/types.ts';

export const CONTINUE =
  'You were stopped before you had finished. Your files are as you left them. Carry on with the job.';
export const NEW_CONVERSATION =
  'An earlier agent began this job, and its work is in this folder. Look at that first, and carry on from there.';

export const FRESH_CHECKOUT =
  'The check runs in a fresh checkout of your work, after the set-up. Ignored files, empty folders and changes to installed packages do not get there';

/** Added to the CLI's own system prompt, so that the brief itself reaches the agent untouched. */
export function instructionsFor(site: Site): string {
  const { job, project, settings } = site;
  const beginning = findCheckout(job)?.beginning;
  return [
    'You are working on one job for a person who runs several at once with muxcrew.',
    project.inPlace
      ? "You work in the person's own folder. Do not commit."
      : `You work in a git worktree of your own, on the branch ${checkoutOf(job).branch}, made from ${checkoutOf(job).base}. ${whereToStay(site)}, and do not push. When you end your turn, what you leave is committed and the person reviews it.`,
    ...aboutRepositories(site),
    beginning &&
      `Your files hold earlier work, from ${JSON.stringify(beginning.name)}. Build on it: it is reviewed together with yours.`,
    job.folder &&
      `The person started this job in the project's folder ${JSON.stringify(job.folder)}. Take their words, and the paths in them, to be about that folder unless they say otherwise.`,
    settings.check && `When you end your turn, this check must pass: ${settings.check}`,
    [site, ...site.others].some((one) => one.settings.check) && !project.inPlace && `${FRESH_CHECKOUT}.`,
    'If you start a server, use the port in the MUXCREW_PORT variable.',
    'Ending your turn hands the work in, so ask what you need to know with your tool for questions, if you have one. End with a short summary of what you changed.',
  ]
    .filter(Boolean)
    .join('\n');
}

export const whereToStay = ({ others }: Site) =>
  others.length > 0 ? "Stay in the job's worktrees and on their branches" : 'Stay in this folder and on this branch';

/** The lines that name a job's other repositories. None if it has only its own. */
export function aboutRepositories({ others, workplace }: Site, mayChange = true): string[] {
  if (others.length === 0) return [];
  const lines = others.map(({ job, settings, workplace: { path } }) => {
    const { branch, base } = checkoutOf(job);
    const check = mayChange && settings.check ? ` Its check, run in that folder, must pass too: ${settings.check}` : '';
    return `- ../${basename(path)} (${path}), on the branch ${branch}, made from ${base}.${check}`;
  });
  const what = mayChange
    ? 'Read, change and run commands in them as you do here. The changes to all of them are reviewed and land together'
    : 'You can read them as you do this one';
  return [
    `The job spans several repositories. This folder is ${basename(workplace.path)}, and the worktrees of the others lie beside it. ${what}:`,
    ...lines,
  ];
}

export function fixRequest(what: string, output: string): string {
  return `${what}. Fix the cause, without weakening what found it. The end of its output follows.\n\n${frame([{ kind: 'output', name: 'what it printed', text: output }])}`;
}

export const PLAN_REQUEST = `Plan first. You can read, and change nothing. Study the code, then end your turn with the whole plan as your last message, under these headings: Findings, Files to change, Out of scope, Assumptions. The person will review it before any work starts.`;

export const PLAN_APPROVED = 'The person approved your plan. You can change files and run commands now. Carry it out.';

const PLAN_REPLACED =
  'The person edited your plan. Their text below replaces yours entirely: where the two differ, yours no longer counts. You can change files and run commands now. Carry out this plan:';

export function planReplaced(plan: string): string {
  return `${PLAN_REPLACED}\n\n${plan}`;
}

export function isVerdictOnPlan(message: string): boolean {
  return message === PLAN_APPROVED || message.startsWith(PLAN_REPLACED);
}
