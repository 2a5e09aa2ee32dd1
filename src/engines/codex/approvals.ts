import type { EngineHost, ToolCall } from '../contract.ts';
import { otherToolCall } from '../describe.ts';
import { describeCommand } from './items.ts';
import type { ServerRequest } from './protocol.ts';

export interface Asker {
  host: EngineHost;
  /** The calls in progress, by item id. A request to change files carries its diff only there. */
  calls: Map<string, ToolCall>;
  /** A refusal has no room for a reason, so the person's note goes as a message. */
  passOn(note: string): void;
  /** Where commands must run, if there is a sandbox. */
  environmentId: string | undefined;
}

/** The result for one of the app-server's requests, or undefined for one that we do not handle. */
export async function answerRequest(
  request: ServerRequest,
  { host, calls, passOn, environmentId }: Asker,
): Promise<object | undefined> {
  const id = String(request.id);
  async function decide(call: ToolCall | undefined): Promise<'accept' | 'decline'> {
    // What cannot be shown cannot be approved.
    if (!call) return 'decline';
    const verdict = await host.askPermission(id, call);
    if (!verdict.allowed && verdict.hasNote) passOn(verdict.message);
    return verdict.allowed ? 'accept' : 'decline';
  }

  switch (request.method) {
    case 'item/commandExecution/requestApproval': {
      const { command, cwd } = request.params;
      if (environmentId && request.params.environmentId !== environmentId) return { decision: 'decline' };
      return { decision: await decide(command ? describeCommand(command, cwd) : undefined) };
    }
    case 'item/fileChange/requestApproval':
      return { decision: await decide(calls.get(request.params.itemId)) };
    case 'mcpServer/elicitation/request': {
      const { serverName, message, _meta: meta } = request.params;
      // A server's own forms also come this way. Only Codex's question about a tool call is ours to answer.
      if (meta?.codex_approval_kind !== 'mcp_tool_call') return { action: 'decline' };
      const name = `mcp__${serverName}__${/tool "([^"]+)"/.exec(message)?.[1] ?? message}`;
      return { action: await decide(otherToolCall(name, '', meta.tool_params ?? {})), content: {} };
    }
    case 'item/tool/requestUserInput': {
      const answers = request.params.questions.map(async ({ id: key, question, options }) => {
        const reply = await host.askQuestion(`${id}/${key}`, {
          text: question,
          options: options ?? [],
          multiple: false,
        });
        return [key, { answers: 'answers' in reply ? reply.answers : [reply.declined] }];
      });
      return { answers: Object.fromEntries(await Promise.all(answers)) };
    }
    default:
      return undefined;
  }
}
