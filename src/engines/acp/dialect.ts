import type { PromptResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ModelUsage } from '../contract.ts';

/** `usage` is not in the stable protocol yet, though agents send it. */
export type PromptResult = PromptResponse & {
  usage?: {
    inputTokens: number;
    outputTokens: number;
    thoughtTokens?: number;
    cachedReadTokens?: number;
    cachedWriteTokens?: number;
  };
};

/** Where agents that speak the Agent Client Protocol differ. */
export interface Dialect {
  /** Whether the CLI was given our instructions some other way than in the first prompt. */
  hasInstructions?: boolean;
  /** The mode that must be in force before any prompt. */
  mode?: string;
  /** Whether a permission request can come before the call's whole input. */
  asksEarly?: boolean;
  /** The command of an `execute` call, if it is not in `rawInput`. */
  commandOf?(call: ToolCallUpdate): { command: string; cwd?: string };
  /** An MCP tool's name with its server's, if the title leaves that out. */
  toolOf?(call: ToolCallUpdate): string | undefined;
  tokensOf?(response: PromptResult, model: string): Omit<ModelUsage, 'usd'>[];
  /** Whether a prompt's tokens are those of its last step only. */
  countsLastStepOnly?: boolean;
  isFree?: boolean;
  /** The provider's error in what the CLI has logged, for one that retries without saying so. */
  errorIn?(log: string): string | undefined;
  /** Whether a rate limit leaves its other models free. */
  limitsByModel?: boolean;
  /** Whether it gets muxcrew's tools for sub-agents. */
  hasSubAgents?: boolean;
  /** Whether the MCP servers of one session are those of all. */
  sharesServers?: boolean;
}

/** The MCP server with the tools for sub-agents. */
export const AGENTS_SERVER = 'muxcrew-agents';

export const ACP_HELLO = { protocolVersion: 1, clientCapabilities: {} };

/** Holds the text in a line by which muxcrew's own code in the CLI warns of something. */
export const WARNING_FIELD = 'muxcrewWarning';
