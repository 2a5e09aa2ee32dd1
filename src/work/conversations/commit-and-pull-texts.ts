// An agent ends its turn with the commit message, and the pull request's text, so that neither costs a request of its own.

import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { shorten } from '../../lib/text/clip.ts';
import { recentSubjects } from '../../system/git/repository.ts';
import { partsOf, prefixOf, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import type { Site } from '../jobs/site.ts';
import { type AgentJob, checkoutOf, type Task } from '../jobs/types.ts';
import { inEveryPart, type JobChange } from '../jobs/write.ts';
import type { Part } from '../workspaces/tables.ts';

export const LONGEST_TEXT = 60_000;
const SUBJECTS_SHOWN = 10;

export const MESSAGE_REQUEST =
  'Write the commit message for all of your work on this job, in the style of the recent commits of this repository. Reply with only the message, between <commit-message> and </commit-message>.';

const aboutPull = (number: number, from: string) =>
  `Your branch holds pull request #${number}, whose change you see with: git diff ${from}. Add to its commits and rewrite none, and let your commit message describe only what you add. If you are asked to review it, change no file, and give each new finding in your last message as <finding path="src/a.js" line="12">the comment</finding>, with the path from the top of the repository. For a line that it removes, give the old number and write <finding path="src/a.js" line="12" removed>. The person reads them before any is posted.`;

/** The part of an agent's instructions that asks for the texts. */
export async function askForTexts({ repo, settings }: Site, job: AgentJob): Promise<string> {
  const subjects = await recentSubjects(repo, `refs/heads/${checkoutOf(job).base}`, SUBJECTS_SHOWN);
  const template = job.survey.pullTemplate;
  const recent = { kind: 'log', name: 'recent commits', text: subjects.map((one) => shorten(one, 120)).join('\n') };
  return [
    "After your summary, give the commit message for the job's whole change, between <commit-message> and </commit-message>. Follow the project's rules for messages, and the style of its recent commits.",
    job.pull?.continued && aboutPull(job.pull.number, job.pull.from),
    spansRepositories(job) &&
      'It serves every repository that you have changed. To give one a message of its own, add another between <commit-message NAME> and </commit-message NAME>, with the name of its folder.',
    (template || settings.pull_requests) &&
      !job.pull?.continued &&
      `Then give a pull request for it between <pull-request> and </pull-request>: its title, an empty line, and its description${template ? `, for which you fill in the template ${template}` : ''}.`,
    ...partsOf(job)
      .slice(1)
      .map(
        (part) =>
          (template || settings.pull_requests || part.survey.pullTemplate) &&
          `If you have changed ${repositoryOf(part)}, give its own pull request between <pull-request ${repositoryOf(part)}> and </pull-request ${repositoryOf(part)}>${part.survey.pullTemplate ? `, after the template ${prefixOf(part)}${part.survey.pullTemplate}` : ''}.`,
      ),
    subjects.length > 0 && frame([recent]),
  ]
    .filter(Boolean)
    .join('\n');
}

/** Splits an agent's last words into its summary and the texts. What the person has written stays. */
export function takeTexts(job: Task, words: string): JobChange {
  const [message, afterMessage] = takeBlock(words, 'commit-message');
  let [pull, summary] = takeBlock(afterMessage, 'pull-request');
  const parts = partsOf(job).map((part): [string, Partial<Part>] => {
    let own: string | undefined;
    if (spansRepositories(job)) [own, summary] = takeBlock(summary, `commit-message ${repositoryOf(part)}`);
    let ownPull: string | undefined;
    if (spansRepositories(job)) [ownPull, summary] = takeBlock(summary, `pull-request ${repositoryOf(part)}`);
    const [text, pullText] = [own || message, ownPull || pull];
    return [
      part.projectId,
      {
        ...(text && part.message?.by !== 'person' && { message: { text, by: 'agent' } }),
        ...(pullText && { pullText: { ...part.pullText, text: pullText } }),
      },
    ];
  });
  return { summary, ...parts[0]?.[1], parts: Object.fromEntries(parts) };
}

/** The same for the reply to `MESSAGE_REQUEST`, which may be the bare message, and is no new summary. */
export function takeReply(job: Task, words: string): JobChange {
  const { summary, ...texts } = takeTexts(job, words);
  if (words.includes('</commit-message')) return texts;
  const bare = withoutFence(summary ?? '');
  const isMessage = /^[^\n]{2,99}[^\n.:!?](\n|$)/.test(bare) && bare !== job.summary?.trim();
  return {
    ...texts,
    ...(isMessage && inEveryPart(job, { message: { text: shorten(bare, LONGEST_TEXT), by: 'agent' } })),
  };
}

/** The last such block, and the text without it. */
function takeBlock(text: string, tag: string): [block: string | undefined, rest: string] {
  const end = text.lastIndexOf(`</${tag}>`);
  const start = end === -1 ? -1 : text.lastIndexOf(`<${tag}>`, end);
  if (start === -1) return [undefined, text];
  const block = withoutFence(text.slice(start + tag.length + 2, end));
  const [before, after] = [text.slice(0, start).trimEnd(), text.slice(end + tag.length + 3).trimStart()];
  // Models often put the whole block in a code fence.
  const isFenced = /(^|\n)```\w*$/.test(before) && after.startsWith('```');
  const around = isFenced ? [before.replace(/```\w*$/, ''), after.slice(3)] : [before, after];
  const rest = around.map((part) => part.trim()).filter(Boolean);
  return [shorten(block, LONGEST_TEXT), rest.join('\n\n')];
}

function withoutFence(text: string): string {
  const trimmed = text.replaceAll('\r\n', '\n').trim();
  return /^```\w*\n([\s\S]*)\n```$/.exec(trimmed)?.[1]?.trim() ?? trimmed;
}
