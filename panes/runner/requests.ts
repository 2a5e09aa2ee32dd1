import { type Answer, questionCard, roleOf } from '../../src/core/decisions/card.ts';
import type { Capabilities, Question, Reply, ToolCall, Verdict } from '../../src/engines/contract.ts';
import { warningEvent } from '../../src/engines/events.ts';
import { judge } from '../../src/engines/policy/judge.ts';
import { type Leaving, type Objection, type Policy, worktreesOf } from '../../src/engines/policy/types.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { permissionRequest } from './cards.ts';
import { type Request, TOO_LATE } from './open-requests.ts';
import type { StepContext } from './step.ts';

/** Nobody reads more than this before approving, and a part must not stand for the whole. */
const LONGEST_REQUEST = 2_000_000;
const NOBODY = 'Nobody is there to ask. Decide for yourself, and say what you assumed.';

/** What the agent asks for: decided by the policy, or else by a person. A request that is withdrawn never resolves. */
export class Requests {
  private readonly policy: Policy;
  private readonly can: Capabilities;
  private readonly context: Pick<StepContext, 'record' | 'requests'>;

  constructor(policy: Policy, can: Capabilities, context: Pick<StepContext, 'record' | 'requests'>) {
    this.can = can;
    this.policy = policy;
    this.context = context;
  }

  /** `leaves` are the parts of a command that the person has let out of the sandbox. */
  async askPermission(
    requestId: string,
    call: ToolCall,
    objection?: Objection,
    onAsk?: () => void,
  ): Promise<Verdict & { leaves?: Leaving[] }> {
    const judgeNow = () => judge(call.action, this.withGrants(), objection);
    const judgement = judgeNow();
    if (judgement.verdict === 'allow') return { allowed: true };
    if (judgement.verdict === 'refuse') return this.refuse(call, judgement.reason);
    const request = permissionRequest(call, judgement, this.can.editCommand);
    if (request.card.body.length > LONGEST_REQUEST)
      return this.refuse(call, 'the request is too large to review; split it up');
    onAsk?.();
    const answer = await this.hold(requestId, { ...request, isAllowed: () => judgeNow().verdict === 'allow' });
    if (!answer) return this.refuse(call, TOO_LATE);
    if (roleOf(request.card, answer) !== 'deny')
      return { allowed: true, command: answer.edited, ...(judgement.leaves && { leaves: judgement.leaves }) };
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

  /** The policy, with what has been allowed since the run began. */
  private withGrants(): Policy {
    const { granted, grantedToJob } = this.context.requests;
    for (const one of worktreesOf(this.policy))
      one.rules = [...new Set([...one.rules, ...(one === this.policy ? granted : grantedToJob)])];
    return this.policy;
  }

  /** Undefined if the policy's time limit passes first. */
  private async hold(requestId: string, request: Request): Promise<Answer | undefined> {
    const answer = await this.context.requests.hold(requestId, { ...request, limitMs: this.policy.askLimitMs });
    if (answer === 'withdrawn') return new Promise(() => {});
    return answer === 'late' ? undefined : answer;
  }

  private refuse({ name, summary }: ToolCall, reason: string): Verdict {
    this.context.record(warningEvent(`Refused: ${reason}. (${shorten(`${name} ${summary}`.trim(), 200)})`));
    return { allowed: false, message: `muxcrew refused this: ${reason}.` };
  }
}
