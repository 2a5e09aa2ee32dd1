import { type Answer, type Card, describeAnswer, questionCard, roleOf } from '../../src/core/decisions/card.ts';
import type { Capabilities, Question, Reply, ToolCall, Verdict } from '../../src/engines/contract.ts';
import { warningEvent } from '../../src/engines/events.ts';
import { judge } from '../../src/engines/policy/judge.ts';
import type { Objection, Policy, Rule } from '../../src/engines/policy/types.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { GRANT_SCOPES, permissionCard } from './cards.ts';
import type { Recorder } from './journal.ts';

/** Nobody reads more than this before approving, and a part must not stand for the whole. */
const LONGEST_REQUEST = 2_000_000;

const NOBODY = 'Nobody is there to ask. Decide for yourself, and say what you assumed.';
const TOO_LATE = 'nobody answered in time';

interface OpenRequest {
  card: Card;
  settle(answer: Answer): void;
  /** For a permission: what was asked, and what "always allow" would add. */
  call?: ToolCall;
  rule?: Rule;
  objection?: Objection;
}

/** What the agent asks for: decided by the policy, or held until the first answer from anywhere. */
export class Requests {
  private readonly open = new Map<string, OpenRequest>();
  private readonly policy: Policy;
  private readonly can: Capabilities;
  private readonly record: Recorder;

  get isWaiting(): boolean {
    return this.open.size > 0;
  }

  constructor(policy: Policy, can: Capabilities, record: Recorder) {
    this.can = can;
    this.policy = policy;
    this.record = record;
  }

  async askPermission(requestId: string, call: ToolCall, objection?: Objection): Promise<Verdict> {
    const judgement = judge(call.action, this.policy, objection);
    if (judgement.verdict === 'allow') return { allowed: true };
    if (judgement.verdict === 'refuse') return this.refuse(call, judgement.reason);
    const card = permissionCard(call, judgement, this.can.editCommand);
    if (card.body.length > LONGEST_REQUEST) return this.refuse(call, 'the request is too large to review; split it up');
    const answer = await this.hold(requestId, { card, call, objection, rule: judgement.rule });
    if (!answer) return this.refuse(call, TOO_LATE);
    if (roleOf(card, answer) !== 'deny') return { allowed: true, command: answer.edited };
    return {
      allowed: false,
      hasNote: Boolean(answer.note),
      message: answer.note ? `The person denied this: ${answer.note}` : 'The person denied this.',
    };
  }

  async askQuestion(requestId: string, question: Question): Promise<Reply> {
    if (this.policy.isUnattended) return { declined: NOBODY };
    const card = questionCard(question);
    const answer = await this.hold(requestId, { card });
    if (!answer) return { declined: NOBODY };
    const { options, note } = answer;
    const answers = [
      ...card.options.filter(({ id }) => options.includes(id)).map(({ label }) => label),
      ...(note ? [note] : []),
    ];
    return answers.length > 0 ? { answers } : { declined: 'The person chose not to answer.' };
  }

  /** Does nothing if the request is answered already. */
  answer(requestId: string, answer: Answer, commandId?: string): void {
    const request = this.open.get(requestId);
    if (!request) return;
    this.open.delete(requestId);
    const scope = GRANT_SCOPES[answer.options[0] ?? ''];
    const grant = scope && request.rule && { scope, rule: request.rule };
    const summary = describeAnswer(request.card, answer);
    this.record({ type: 'request.answered', requestId, answer, summary, commandId, grant });
    request.settle(answer);
    if (grant) this.allow(grant.rule);
  }

  /** Adds a rule, which also lets through what waits for just that. */
  allow(rule: Rule): void {
    this.policy.rules.push(rule);
    for (const [requestId, { call, objection, settle }] of this.open) {
      if (!call || judge(call.action, this.policy, objection).verdict !== 'allow') continue;
      this.withdraw(requestId, 'it is always allowed now');
      settle({ options: ['allow'] });
    }
  }

  withdraw(requestId: string, reason: string): void {
    if (this.open.delete(requestId)) this.record({ type: 'request.withdrawn', requestId, reason });
  }

  withdrawAll(reason: string): void {
    for (const requestId of this.open.keys()) this.withdraw(requestId, reason);
  }

  /** Undefined if the policy's time limit passes first. */
  private hold(requestId: string, request: Omit<OpenRequest, 'settle'>): Promise<Answer | undefined> {
    return new Promise((settle) => {
      this.open.set(requestId, { ...request, settle });
      this.record({ type: 'request.opened', requestId, card: request.card });
      const giveUp = () => {
        if (this.open.get(requestId)?.settle !== settle) return;
        this.withdraw(requestId, TOO_LATE);
        settle(undefined);
      };
      if (this.policy.askLimitMs) setTimeout(giveUp, this.policy.askLimitMs).unref();
    });
  }

  private refuse({ name, summary }: ToolCall, reason: string): Verdict {
    this.record(warningEvent(`Refused: ${reason}. (${shorten(`${name} ${summary}`.trim(), 200)})`));
    return { allowed: false, message: `muxcrew refused this: ${reason}.` };
  }
}
