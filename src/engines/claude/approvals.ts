import type { EngineHost } from '../contract.ts';
import type { AskedQuestion, ControlRequestLine, ToolInput } from './protocol.ts';
import { describeTool } from './tools.ts';

type Behavior = { behavior: 'allow'; updatedInput: ToolInput } | { behavior: 'deny'; message: string };

/** Answers the CLI's `can_use_tool` requests by asking the runner. */
export class Approvals {
  private readonly host: EngineHost;
  private readonly cwd: string;
  /** The runner's request ids behind each of the CLI's: one call can hold several questions. */
  private readonly open = new Map<string, string[]>();

  constructor(host: EngineHost, cwd: string) {
    this.host = host;
    this.cwd = cwd;
  }

  async answer({ request_id: id, request }: ControlRequestLine): Promise<void> {
    if (request.subtype !== 'can_use_tool') {
      const error = `muxcrew does not handle ${request.subtype}`;
      return this.host.send({ type: 'control_response', response: { subtype: 'error', request_id: id, error } });
    }
    const { tool_name: name, input } = request;
    const response = await (name === 'AskUserQuestion'
      ? this.askQuestions(id, input)
      : this.askPermission(id, name, input));
    this.open.delete(id);
    this.host.send({ type: 'control_response', response: { subtype: 'success', request_id: id, response } });
  }

  withdraw(id: string): void {
    for (const requestId of this.open.get(id) ?? []) this.host.withdraw(requestId);
    this.open.delete(id);
  }

  private async askPermission(id: string, name: string, input: ToolInput): Promise<Behavior> {
    this.open.set(id, [id]);
    const verdict = await this.host.askPermission(id, describeTool(name, input, this.cwd));
    if (!verdict.allowed) return { behavior: 'deny', message: verdict.message };
    return {
      behavior: 'allow',
      updatedInput: {
        ...input,
        ...(verdict.command !== undefined && { command: verdict.command }),
        ...(verdict.path !== undefined && 'file_path' in input && { file_path: verdict.path }),
      },
    };
  }

  private async askQuestions(id: string, input: ToolInput): Promise<Behavior> {
    const questions = input.questions as AskedQuestion[];
    const requestIds = questions.map((_, index) => `${id}/${index}`);
    this.open.set(id, requestIds);
    const pairs = await Promise.all(
      questions.map(async ({ question: text, options = [], multiSelect: multiple = false }, index) => {
        const reply = await this.host.askQuestion(`${id}/${index}`, { text, options, multiple });
        return [text, 'answers' in reply ? reply.answers.join(', ') : reply.declined];
      }),
    );
    return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(pairs) } };
  }
}
