// A check that fails without the job's change too is no fault of the agent's, so the person chooses what happens.

import type { Context } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card } from '../../core/decisions/card.ts';
import { openDecision } from '../../core/decisions/lifecycle.ts';
import type { ShellTask } from '../../core/runs/protocol.ts';
import type { Tx } from '../../system/db/store.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { fixRequest } from '../conversations/prompts.ts';
import { startWork } from '../conversations/start-work.ts';
import { getTask } from '../jobs/find.ts';
import { baseOf, describePartialLanding, partInStatus, repositoryOf } from '../jobs/parts.ts';
import type { Status } from '../jobs/status.ts';
import { cancelJob } from '../jobs/stop.ts';
import type { Task } from '../jobs/types.ts';
import { moveJob } from '../jobs/write.ts';
import { checkResult, type Failure, PASSED, resultOf } from './check.ts';
import { basesAlone, type SiteTree } from './content.ts';

/** How a repository's check comes out on the bases alone. Undefined while it runs. */
export async function resultOnBase(context: Context, task: ShellTask, own: SiteTree, all: SiteTree[]) {
  // The bases then hold half of the job, so a fault there is the job's too.
  if (describePartialLanding(own.site.job)) return PASSED;
  return resultOf(context, own.site, { purpose: 'base-check', task, content: await basesAlone(own, all) });
}

const redBaseStatus = (job: Task): Status => ({ kind: 'red-base', base: baseOf(job) });

export const howToChangeCheck = (part: Task) =>
  part.whole
    ? `in ${repositoryOf(part)}, run muxcrew config set --project check COMMAND, then muxcrew retry ${part.id}`
    : `muxcrew retry ${part.id} --check COMMAND`;

export async function askAboutRedBase(tx: Tx, job: Task, task: ShellTask, base: string, exits: [Failure, Failure]) {
  const branch = baseOf(job);
  const [own, alone] = exits.map(describeFailure);
  const check = checkResult(task, exits[0]);
  await moveJob(tx, job, 'waiting', { check, retryFrom: 'check', status: redBaseStatus(job) });
  const question = card({
    kind: 'base',
    title: `The check fails on ${branch} too, without this job. What now?`,
    body: [
      `Check: ${task.command}\nIf that is the wrong command: ${howToChangeCheck(job)}`,
      `On ${branch} alone, at ${base.slice(0, 12)}. ${alone}`,
      `With this job. ${own}`,
    ].join('\n\n'),
    options: [
      { id: 'fix', label: 'Have its agent make the check pass', key: 'f', isHarmless: true },
      { id: 'again', label: 'Check again', description: `Once you have mended ${branch}`, key: 'r', isHarmless: true },
      {
        id: 'waive',
        label: 'Review it all the same',
        description: 'It can then land with the check failing',
        key: 'w',
      },
      { id: 'cancel', label: 'Cancel the job', key: 'n', role: 'deny' },
    ],
  });
  await openDecision(tx, { jobId: job.id, subject: base, card: question });
}

export const redBaseDecision: DecisionKind = {
  async apply(tx, { jobId }, { options: [choice], note }) {
    const job = partInStatus(await getTask(tx.db, jobId ?? ''));
    const base = baseOf(job);
    const again = { commit: null, check: null };
    if (choice === 'again') await moveJob(tx, job, 'checking', again);
    else if (choice === 'waive') await moveJob(tx, job, 'checking', { ...again, onRedBase: 'waive' });
    else if (choice === 'fix') {
      const what = `${job.check?.summary} (${job.check?.command}). It fails on ${base} too, and the person wants you to make it pass all the same`;
      const unsaid = [...job.unsaid, fixRequest(what, job.check?.output ?? ''), ...(note?.trim() ? [note] : [])];
      await startWork(tx, job, {
        unsaid,
        onRedBase: 'fix',
        fixRounds: 1,
        status: { kind: 'fixing-red-base', base },
      });
    } else await cancelJob(tx, job, { status: { kind: 'red-base', base } });
  },
};
