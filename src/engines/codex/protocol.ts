/** The parts of the app-server protocol that we read. `codex app-server generate-ts` prints all of it. */

export interface FileChange {
  path: string;
  kind: { type: 'add' | 'delete' | 'update'; move_path?: string | null };
  diff: string;
}

export type Item = { id: string; status?: string } & (
  | { type: 'userMessage'; content: { text?: string }[] }
  | { type: 'agentMessage' | 'plan'; text: string }
  | { type: 'reasoning'; summary: string[] }
  | { type: 'commandExecution'; command: string; cwd: string; aggregatedOutput: string | null }
  | { type: 'fileChange'; changes: FileChange[] }
  | {
      type: 'mcpToolCall';
      server: string;
      tool: string;
      arguments: unknown;
      result: { content: { text?: string }[] } | null;
      error: { message: string } | null;
    }
  | { type: 'webSearch'; query: string }
  | { type: 'contextCompaction' }
  | { type: 'subAgentActivity'; kind: string; agentThreadId: string; agentPath: string; model: string | null }
);

export interface Tokens {
  /** With the cached ones. */
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens?: number;
  outputTokens: number;
}

export interface TurnError {
  message: string;
  codexErrorInfo?: unknown;
}

export interface Turn {
  id: string;
  status: string;
  error: TurnError | null;
}

export type RateLimits = { limitId?: string | null; limitName?: string | null } & Record<
  'primary' | 'secondary',
  { usedPercent: number; windowDurationMins: number | null; resetsAt: number | null } | null
>;

export type Notification = { params: { threadId?: string } } & (
  | { method: 'turn/started' | 'turn/completed'; params: { turn: Turn } }
  | { method: 'item/started' | 'item/completed'; params: { item: Item } }
  | {
      method: 'thread/tokenUsage/updated';
      params: { tokenUsage: { total: Tokens; last: Tokens; modelContextWindow: number | null } };
    }
  | { method: 'serverRequest/resolved'; params: { requestId: number | string } }
  | { method: 'account/rateLimits/updated'; params: { rateLimits: RateLimits } }
  | { method: 'error'; params: { error: TurnError; willRetry: boolean } }
);

export type ServerRequest = { id: number | string } & (
  | {
      method: 'item/commandExecution/requestApproval';
      params: { command?: string; cwd?: string; environmentId?: string };
    }
  | { method: 'item/fileChange/requestApproval'; params: { itemId: string } }
  | {
      method: 'mcpServer/elicitation/request';
      params: { serverName: string; message: string; _meta?: { codex_approval_kind?: string; tool_params?: unknown } };
    }
  | {
      method: 'item/tool/requestUserInput';
      params: {
        questions: { id: string; question: string; options: { label: string; description?: string }[] | null }[];
      };
    }
);
