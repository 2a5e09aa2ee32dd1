import { and, eq, inArray } from 'drizzle-orm';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import { newId } from '../../lib/ids.ts';
import { shorten } from '../../lib/text/clip.ts';
import { pickIn } from '../../lib/text/verdicts.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { startWork, tell } from '../../work/conversations/start-work.ts';
import type { Step } from '../../work/jobs/crew.ts';
import { decisionOf } from '../../work/jobs/find.ts';
import { type AgentJob, findCheckout, worktreeOf } from '../../work/jobs/types.ts';
import { noteOnJob } from '../../work/jobs/write.ts';
import { messagesOf, updateMessages } from './messages.ts';
import type { CrewProgress } from './progress.ts';
import { askPerson, askToPick } from './questions.ts';
import { hasStopped, howItStopped, insertMember, isActive, restart } from './roster.ts';
import { expand, isSettled, outputsOf, stepsOf, summaryOfSteps, updateStep } from './steps.ts';
import { type Message, type StepRow, steps } from './tables.ts';

const isJudgeOf = (attempts: Step, { needs, prompt }: Step) => prompt !== undefined && needs.includes(attempts.id);

/** An attempt that failed beside one that did not is over for good. */
export async function stillCounts(db: Db, job: AgentJob, member: AgentJob): Promise<boolean> {
  const row = (await stepsOf(db, job.id)).find(({ id }) => id === member.stepId);
  return row?.outputs?.[row.memberIds.indexOf(member.id)] !== null;
}

/** Notes the steps that have ended, and begins those that can. */
export class WorkflowRunner {
  private readonly tx: Tx;
  private readonly job: AgentJob;
  private readonly plan: Step[];
  private readonly members: AgentJob[];
  private rows: StepRow[] = [];

  constructor(tx: Tx, job: AgentJob, members: AgentJob[]) {
    this.tx = tx;
    this.job = job;
    this.plan = job.crew?.steps ?? [];
    this.members = members;
  }

  async advance(): Promise<CrewProgress> {
    this.rows = await stepsOf(this.tx.db, this.job.id);
    for (const row of this.rows) if (!row.outputs) await this.noteEnd(row);
    const isBusy = this.members.some(isActive);
    const stopped = await this.findStopped();
    // The others finish first, so that a retry need not pay for them again.
    if (stopped && isBusy) return {};
    if (stopped) {
      const reason = stopped.reason?.replace(`The step ${stopped.stepId} `, 'it ');
      return { failure: `step ${stopped.stepId} ${howItStopped(stopped)}: ${reason}` };
    }

    const picked = this.rows.find(({ pick, isAdopted }) => pick !== null && !isAdopted);
    const attempt = picked && this.membersOn(picked)[picked.pick ?? 0];
    if (picked && attempt)
      return this.members.some((one) => isActive(one) && !worktreeOf(one))
        ? {}
        : { adoption: { job: this.job, row: picked, attempt } };

    const pending = (await messagesOf(this.tx.db, this.job.id)).filter(({ state }) => state === 'pending');
    if (!isBusy && (await this.takeFeedbackFirst(pending))) return {};
    const waitsFor = await this.beginWhatCan();
    const isOver = this.plan.every((step) => isSettled(step, this.rows));
    if ((await this.passOn(pending, isOver)).length > 0) return {};
    if (isOver && pending[0]) {
      const [gist = ''] = pending[0].text.split(/\n| Fix the cause/, 1);
      const failure = `none of its steps is an agent that could deal with this: ${shorten(gist, 1000)}`;
      return { unheard: pending, failure };
    }
    if (!isOver || isBusy) return { waitsFor };
    return { summary: summaryOfSteps(this.job, this.members) };
  }

  private stepOf = (id: string | null) => this.plan.find((step) => step.id === id);
  private rowOf = (id: string) => this.rows.find((row) => row.id === id);
  private membersOn = ({ memberIds }: StepRow) =>
    memberIds.flatMap((id) => this.members.find((one) => one.id === id) ?? []);
  private isAgent = ({ stepId }: AgentJob) => this.stepOf(stepId)?.prompt !== undefined;

  private async findStopped(): Promise<AgentJob | undefined> {
    for (const one of this.members)
      if (hasStopped(one) && (await stillCounts(this.tx.db, this.job, one)))
        return this.members.some((other) => other.stepId === one.stepId && isActive(other)) ? undefined : one;
    return undefined;
  }

  private async noteEnd(row: StepRow): Promise<void> {
    const own = this.membersOn(row);
    if (own.some(isActive) || !own.some(({ state }) => state === 'done')) return;
    const outputs = outputsOf(own);
    await updateStep(this.tx, row, { outputs });
    noteOnJob(this.tx, this.job.id, `Step ${row.id} is done.`);

    const number = pickIn(outputs[0] ?? '');
    const judged = this.plan.find((step) => step.isIsolated && isJudgeOf(step, this.stepOf(row.id) as Step));
    const attempts = judged && this.rowOf(judged.id);
    if (attempts?.pick === null && typeof attempts.outputs?.[number - 1] === 'string')
      await updateStep(this.tx, attempts, { pick: number - 1 });
  }

  /** Gives what the person is being asked, if anything. */
  private async beginWhatCan(): Promise<Wait | undefined> {
    let waitsFor: Wait | undefined;
    const undecided = this.plan.filter(
      ({ id, isIsolated }) => isIsolated && this.rowOf(id)?.outputs?.length && this.rowOf(id)?.pick === null,
    );
    for (const attempts of undecided) {
      const judges = this.plan.filter((step) => isJudgeOf(attempts, step) && !this.awaitsPick(attempts, step));
      const row = this.rowOf(attempts.id) as StepRow;
      if (judges.every(({ id }) => this.rowOf(id)?.outputs))
        waitsFor = await askToPick(this.tx, this.job, row, this.membersOn(row));
    }
    for (const step of this.plan) {
      const row = this.rowOf(step.id);
      if (row?.outputs || (row && step.ask === undefined) || !step.needs.every((need) => this.rowOf(need)?.outputs))
        continue;
      if (undecided.some((attempts) => this.awaitsPick(attempts, step))) continue;
      if (!row) await this.begin(step);
      if (step.ask !== undefined)
        waitsFor = await askPerson(this.tx, this.job, step, await expand(this.tx.db, this.job, step.ask));
    }
    return waitsFor;
  }

  /** All but the first judges of some attempts work on the one that is picked. */
  private awaitsPick(attempts: Step, step: Step): boolean {
    const earlier = new Set(step.needs);
    for (const id of earlier) for (const need of this.stepOf(id)?.needs ?? []) earlier.add(need);
    const isAfter = this.plan.some(({ id, needs }) => earlier.has(id) && needs.includes(attempts.id));
    return isAfter || (step.needs.includes(attempts.id) && !isJudgeOf(attempts, step));
  }

  private async begin(step: Step): Promise<void> {
    const { tx, job } = this;
    const { id: stepId, cast, isIsolated, isReadOnly = false } = step;
    const text = step.run ?? (await expand(tx.db, job, step.prompt ?? ''));
    const earlier = step.continues && this.membersOn(this.rowOf(step.continues) as StepRow)[0];
    const memberIds = earlier ? [earlier.id] : cast.map(() => newId());
    for (const [index, one] of cast.entries()) {
      const { model, tier, mode } = one;
      const id = memberIds[index] ?? '';
      const shared = isIsolated ? findCheckout(job) : undefined;
      const checkout = shared && {
        base: shared.base,
        branch: `work/${id}`,
        worktree: shared.worktree.replaceAll(`/${job.id}`, `/${id}`),
      };
      const turn = { stepId, isPlanning: isReadOnly };
      if (earlier)
        await startWork(tx, earlier, { ...turn, model, tier, overrides: { mode }, unsaid: [...earlier.unsaid, text] });
      else await restart(tx, job, await insertMember(tx, job, one, { ...turn, id, brief: text, checkout }));
    }
    await tx.db.insert(steps).values({ jobId: job.id, id: stepId, memberIds });
    noteOnJob(tx, job.id, `Step ${stepId} begins.`);
    tx.emit({ jobId: job.id }, { type: 'job.crew' });
  }

  /** While a command has failed or a question is open, the last agent hears the person. Then that step is taken anew. */
  private async takeFeedbackFirst(pending: Message[]): Promise<boolean> {
    const { tx, job } = this;
    const commands = this.members.filter(({ state }) => state === 'backlog');
    const asking = this.rows
      .filter(({ id, outputs }) => !outputs && this.stepOf(id)?.ask !== undefined)
      .map(({ id }) => id);
    if (commands.length + asking.length === 0) return false;
    const [recipient] = await this.passOn(pending, true);
    if (!recipient) {
      for (const one of commands) await restart(tx, job, one);
      return commands.length > 0;
    }
    if (asking.some((id) => this.stepOf(id)?.needs.includes(recipient.stepId ?? '')))
      await updateStep(tx, this.rowOf(recipient.stepId ?? '') as StepRow, { outputs: null, isReopened: true });
    await tx.db.delete(steps).where(and(eq(steps.jobId, job.id), inArray(steps.id, asking)));
    await voidDecisions(tx, decisionOf(job.id, 'step'), 'an agent was told more');
    return true;
  }

  /** What the person or a red check says goes to the agents that are writing, or at the end to the last one that was. */
  private async passOn(pending: Message[], isOver: boolean): Promise<AgentJob[]> {
    if (pending.length === 0) return [];
    const agents = this.members
      .filter((one) => this.isAgent(one) && !worktreeOf(one))
      .sort((a, b) => Number(a.movedAt) - Number(b.movedAt));
    const writers = agents.filter(({ isPlanning }) => !isPlanning);
    const last = writers.at(-1) ?? agents.at(-1);
    const recipients =
      isOver && last ? [last] : writers.filter((one) => isActive(one) && !this.rowOf(one.stepId ?? '')?.outputs);
    for (const one of recipients)
      await tell(this.tx, one, pending.map(({ text }) => text).join('\n\n'), { isPlanning: false });
    if (recipients.length > 0) await updateMessages(this.tx, pending, { state: 'done' });
    return recipients;
  }
}
