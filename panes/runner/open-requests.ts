import { type Answer, type Card, describeAnswer } from '../../src/core/decisions/card.ts';
import type { CommandBody, Grant } from '../../src/core/runs/protocol.ts';
import type { Rule } from '../../src/engines/policy/types.ts';
import type { Recorder } from './journal.ts';

export const TOO_LATE = 'nobody answered in time';

export interface Request {
  card: Card;
  /** What each "always allow" option adds, by its id. */
  grants?: Record<string, Grant>;
  /** Whether a rule that was added meanwhile covers it. */
  isAllowed?(): boolean;
  limitMs?: number;
}

/** What a run has asked the person, each held until the first answer from anywhere. */
export class OpenRequests {
  /** What has been allowed since the run began. */
  readonly granted: Rule[] = [];
  /** Those of them that are for this job, and so hold in all its repositories. */
  readonly grantedToJob: Rule[] = [];
  private readonly open = new Map<string, Request & { settle(answer: Answer | 'late' | 'withdrawn'): void }>();
  private readonly record: Recorder;

  constructor(record: Recorder) {
    this.record = record;
  }

  get isWaiting(): boolean {
    return this.open.size > 0;
  }

  hold(requestId: string, request: Request): Promise<Answer | 'late' | 'withdrawn'> {
    return new Promise((settle) => {
      this.open.set(requestId, { ...request, settle });
      this.record({ type: 'request.opened', requestId, card: request.card });
      const giveUp = () => {
        if (this.open.get(requestId)?.settle !== settle) return;
        settle('late');
        this.withdraw(requestId, TOO_LATE);
      };
      if (request.limitMs) setTimeout(giveUp, request.limitMs).unref();
    });
  }

  /** False for a command that is not about requests. One with no `id` comes from the pane. */
  apply(command: CommandBody & { id?: string }): boolean {
    if (command.type === 'answer') this.answer(command.requestId, command.answer, command.id);
    if (command.type === 'allow') this.allow(command.rule);
    return command.type === 'answer' || command.type === 'allow';
  }

  withdraw(requestId: string, reason: string): void {
    this.open.get(requestId)?.settle('withdrawn');
    if (this.open.delete(requestId)) this.record({ type: 'request.withdrawn', requestId, reason });
  }

  withdrawAll(reason: string): void {
    for (const requestId of this.open.keys()) this.withdraw(requestId, reason);
  }

  /** Does nothing if the request is answered already. */
  private answer(requestId: string, answer: Answer, commandId?: string): void {
    const request = this.open.get(requestId);
    if (!request) return;
    this.open.delete(requestId);
    const grant = request.grants?.[answer.options[0] ?? ''];
    const summary = describeAnswer(request.card, answer);
    this.record({ type: 'request.answered', requestId, answer, summary, commandId, grant });
    request.settle(answer);
    if (grant?.scope === 'job') this.grantedToJob.push(grant.rule);
    if (grant) this.allow(grant.rule);
  }

  /** Adds a rule, which also lets through what waits for just that. */
  private allow(rule: Rule): void {
    this.granted.push(rule);
    for (const [requestId, { isAllowed, settle }] of this.open) {
      if (!isAllowed?.()) continue;
      settle({ options: ['allow'] });
      this.withdraw(requestId, 'it is always allowed now');
    }
  }
}
