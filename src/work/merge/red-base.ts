// A check that fails without the job's change too is no fault of the agent's, so the person chooses what happens.

import type { Context } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card } from '../../core/decisions/card.ts';
import { openDecision } from '../../core/decisions/lifecycle.ts';
import type { ShellTask } from '../../core/runs/protocol.ts';
import type { Tx } from '../../system/db/store.ts';
import { treeOf } from '../../system/git/repository.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { fixRequest } from '../conversations/prompts.ts';
import { startWork } from '../conversations/start-work.ts';
import { getTask } from '../jobs/find.ts';
import type { TaskSite } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import { cancelJob } from '../jobs/stop.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob } from '../jobs/write.ts';
import { checkResult, type Failure, resultOf } from './check.ts';

/** How the check comes out on a commit of the base. Undefined while it runs. */
export async function resultOnBase(context: Context, site: TaskSite, task: ShellTask, base: string) {
  return resultOf(context, site, {
    purpose: 'base-check',
    task,
    content: { tree: await treeOf(site.repo, base), base },
  });
}

const redBaseStatus = (job: Task): Status => ({ kind: 'red-base', base: checkoutOf(job).base });

export async function askAboutRedBase(tx: Tx, job: Task, task: ShellTask, base: string, exits: [Failure, Failure]) {
  const { base: branch } = checkoutOf(job);
  const [own, alone] = exits.map(describeFailure);
  const check = checkResult(task, exits[0]);
  await moveJob(tx, job, 'waiting', { check, retryFrom: 'check', status: redBaseStatus(job) });
  const question = card({
    kind: 'base',
    title: `The check fails on ${branch} too, without this job. What now?`,
    body: [
      `Check: ${task.command}\nIf that is the wrong command: muxcrew retry ${job.id} --check COMMAND`,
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
    const job = await getTask(tx.db, jobId ?? '');
    const again = { commit: null, check: null };
    if (choice === 'again') await moveJob(tx, job, 'checking', again);
    else if (choice === 'waive') await moveJob(tx, job, 'checking', { ...again, onRedBase: 'waive' });
    else if (choice === 'fix') {
      const what = `${job.check?.summary} (${job.check?.command}). It fails on ${checkoutOf(job).base} too, and the person wants you to make it pass all the same`;
      const unsaid = [...job.unsaid, fixRequest(what, job.check?.output ?? ''), ...(note?.trim() ? [note] : [])];
      await startWork(tx, job, {
        unsaid,
        onRedBase: 'fix',
        fixRounds: 1,
        status: { kind: 'fixing-red-base', base: checkoutOf(job).base },
      });
    } else await cancelJob(tx, job, { status: redBaseStatus(job) });
  },
};
