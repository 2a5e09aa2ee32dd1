export const PLATFORMS = ['slack', 'discord'] as const;
export type PlatformName = (typeof PLATFORMS)[number];

/** The tokens that each needs, by the variables that can hold them. */
export const TOKENS: Record<PlatformName, string[]> = {
  slack: ['MUXCREW_SLACK_BOT_TOKEN', 'MUXCREW_SLACK_APP_TOKEN'],
  discord: ['MUXCREW_DISCORD_TOKEN'],
};

/** What a bot's process is sent when it starts. */
export interface BotOptions {
  tokens: string[];
  apiUrl: string | undefined;
}

/** What it sends back. Each report replaces the fields that it has. */
export interface Report {
  isConnected?: boolean;
  /** Why it is not connected. */
  fault?: string | null;
  /** Why something is not being delivered. */
  backlog?: string | null;
  warning?: string | null;
  invite?: string;
}
