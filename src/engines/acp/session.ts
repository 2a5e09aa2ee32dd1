import type { AgentCapabilities, ClientContext, McpServer, NewSessionResponse } from '@agentclientprotocol/sdk';
import type { Environment } from '../../system/process/environment.ts';
import type { Launch } from '../contract.ts';
import { expandServers } from '../mcp.ts';
import { inSandbox } from '../project-setup.ts';
import { ACP_HELLO, type Dialect } from './dialect.ts';

export interface Session {
  sessionId: string;
  model: string;
  takesImages: boolean;
  /** How much of its cost has been reported. */
  countedUsd: number;
}

/** The agent no longer has the conversation, or never could continue one. */
export class SessionMissing extends Error {}

type Opened = Partial<NewSessionResponse> & { models?: { currentModelId?: string } };

export async function greet(agent: ClientContext): Promise<AgentCapabilities> {
  const hello = await agent.request<{ agentCapabilities?: AgentCapabilities }>('initialize', ACP_HELLO);
  return hello.agentCapabilities ?? {};
}

/** Starts or continues a conversation, in the mode and with the model asked for, or throws. */
export async function openSession(
  agent: ClientContext,
  can: AgentCapabilities,
  launch: Pick<Launch, 'cwd' | 'sessionId' | 'model' | 'sessionUsd'>,
  mcpServers: McpServer[],
  { mode }: Dialect,
): Promise<Session> {
  const params = { cwd: launch.cwd, mcpServers };
  const opened: Opened =
    (launch.sessionId
      ? await resume(agent, can, { ...params, sessionId: launch.sessionId })
      : await agent.request('session/new', params)) ?? {};
  const sessionId = launch.sessionId ?? opened.sessionId ?? '';
  const current = (id: string) => opened.configOptions?.find((option) => option.id === id)?.currentValue;

  // A resumed conversation comes back in the mode that it last had.
  if (mode && current('mode') !== mode)
    await agent.request('session/set_config_option', { sessionId, configId: 'mode', value: mode });
  const model = current('model') ?? opened.models?.currentModelId;
  if (launch.model && launch.model !== model) {
    if (current('model'))
      await agent.request('session/set_config_option', { sessionId, configId: 'model', value: launch.model });
    else await agent.request('session/set_model', { sessionId, modelId: launch.model });
  }
  return {
    sessionId,
    model: launch.model ?? String(model ?? 'unknown'),
    takesImages: can.promptCapabilities?.image === true,
    countedUsd: launch.sessionId ? launch.sessionUsd : 0,
  };
}

async function resume(
  agent: ClientContext,
  can: AgentCapabilities,
  params: { sessionId: string; cwd: string; mcpServers: McpServer[] },
) {
  if (!can.sessionCapabilities?.resume && !can.loadSession)
    throw new SessionMissing('This agent cannot continue a conversation.');
  try {
    return await agent.request<Opened>(can.sessionCapabilities?.resume ? 'session/resume' : 'session/load', params);
  } catch (error) {
    const { message, data } = error as { message: string; data?: unknown };
    const isMissing = /not ?found|no previous session|invalid session|service failure/i.test(
      `${message} ${JSON.stringify(data)}`,
    );
    throw isMissing ? new SessionMissing(message) : error;
  }
}

/** `own` start outside the sandbox. */
export function serversFor(launch: Launch, env: Environment, own: Launch['mcpServers'] = {}): McpServer[] {
  const pairs = (table: Record<string, string>) => Object.entries(table).map(([name, value]) => ({ name, value }));
  const projects = inSandbox(expandServers(launch.mcpServers, env), launch, env);
  return [...projects, ...Object.entries(own)].map(([name, server]) =>
    server.type === 'stdio'
      ? { name, command: server.command, args: server.args, env: pairs(server.env) }
      : { type: server.type, name, url: server.url, headers: pairs(server.headers) },
  );
}
