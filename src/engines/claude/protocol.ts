/** The parts of Claude Code's stream-json that we read. */

export type ToolInput = Record<string, unknown>;

export type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string }
  | { type: 'tool_use'; id: string; name: string; input: ToolInput }
  | {
      type: 'tool_result';
      tool_use_id: string;
      is_error?: boolean;
      content?: string | { type: string; text?: string }[];
    };

export interface ApiUsage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
}

export interface AssistantLine {
  type: 'assistant';
  message: { id: string; model: string; content: Block[]; usage?: ApiUsage };
  parent_tool_use_id?: string | null;
  /** Set when the text is the CLI's wording of an API error. */
  error?: string;
}

export interface UserLine {
  type: 'user';
  message: { content: string | Block[] };
  parent_tool_use_id?: string | null;
  tool_result_meta?: { id: string; non_execution_kind?: string }[];
}

export interface TallyEntry {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadInputTokens?: number;
  cacheCreationInputTokens?: number;
  costUSD?: number;
  contextWindow?: number;
}

export interface ResultLine {
  type: 'result';
  subtype: string;
  session_id?: string;
  is_error?: boolean;
  terminal_reason?: string;
  api_error_status?: number | null;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  total_cost_usd?: number;
  model_usage_since_last_result?: Record<string, TallyEntry>;
}

export interface BackgroundTask {
  task_id: string;
  description: string;
}

export type SystemLine = { type: 'system' } & (
  | { subtype: 'init'; session_id: string; model?: string }
  | { subtype: 'session_state_changed'; state: string }
  | { subtype: 'api_retry'; attempt: number; max_retries: number; error_status: number | null; error: string }
  | { subtype: 'compact_boundary' }
  | { subtype: 'task_notification'; status: string }
  | { subtype: 'background_tasks_changed'; tasks: BackgroundTask[] }
);

export interface ControlRequestLine {
  type: 'control_request';
  request_id: string;
  request: { subtype: string; tool_name: string; input: ToolInput };
}

export interface AskedQuestion {
  question: string;
  multiSelect?: boolean;
  options?: { label: string; description?: string }[];
}

interface LimitWindow {
  /** From 0 to 1. */
  utilization?: number;
  resetsAt?: number;
}

export interface RateLimitInfo extends LimitWindow {
  status: 'allowed' | 'allowed_warning' | 'rejected';
  rateLimitType?: string;
  unifiedWindows?: Record<string, LimitWindow>;
}

export type Line =
  | { type: 'rate_limit_event'; rate_limit_info: RateLimitInfo }
  | AssistantLine
  | UserLine
  | ResultLine
  | SystemLine
  | ControlRequestLine
  | { type: 'control_cancel_request'; request_id: string }
  | { type: 'control_response'; response: { request_id: string; response?: { text?: string } } }
  | { type: 'command_lifecycle'; command_uuid: string; state: string };
