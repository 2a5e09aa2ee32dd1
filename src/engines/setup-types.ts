// The set-up that a project and the person have for an agent CLI: how it is read, and what a run gets of it.

import type { Environment } from '../system/process/environment.ts';
import type { Action, Policy, Rule } from './policy/types.ts';

export interface ProjectFiles {
  /** The project's folder for this CLI. */
  folder: string;
  /** The person's folder with the same files. */
  personsFolder(env: Environment): string;
  /** Whether the CLI keeps to the person's own `denied` rules by itself. */
  keepsPersonsDenials?: boolean;
  /** A `denied` rule of another of the job's repositories, worded for its worktree. Otherwise it holds as it is. */
  deniedBeside?(rule: unknown, worktree: string): unknown[];
  /** The names of instruction files. Of each list, a folder's first one counts. */
  notes: string[][];
  /** Folders in the project. One that starts with `~` is in `personsFolder`. */
  commands: string[];
  skills: string[];
  agents: string[];
  /** What the settings in an agent's file keep it from. Undefined if it is no sub-agent. */
  forbiddenTo?(fields: Record<string, unknown>): SubAgent['forbidden'] | undefined;
  /** Whether the CLI is given skills, commands and sub-agents as files, in `CliSetup.folder`. */
  takesCopies?: boolean;
  /** `read` gives a file of the checkout, and `list` the paths in one of its folders. It throws if a file is faulty. */
  readSettings(files: { read(path: string): string | undefined; list(folder: string): string[] }): CliSettings;
}

/** What a project's settings for one CLI say. */
export interface CliSettings {
  /** Rules that only forbid, in the CLI's own form. */
  denied?: unknown[];
  /** Commands, by their first words. */
  alwaysAsk?: string[];
  neverRun?: string[];
  /** Paths, as in `.gitignore`. */
  askBefore?: Policy['askBefore'];
  /** From a file that is meant to be the person's alone. They count only if git ignores it. */
  ownRules?: Record<string, Rule[]>;
  /** What runs something or allows more. */
  needsTrust?: TrustedSettings;
}

export interface TrustedSettings {
  rules?: Rule[];
  /** In the CLI's own form. */
  hooks?: Record<string, unknown>;
  plugins?: Record<string, unknown>;
  /** Those that the CLI does not run when muxcrew drives it, so that the runner has to. */
  toolHooks?: ToolHook[];
  /** For commands. */
  env?: Environment;
  /** What of all this can run outside the sandbox. */
  caveat?: string;
  mcpServers?: Record<string, McpServer>;
}

export interface ToolHook {
  when: 'before' | 'after';
  /** The CLI's own names for the event, and for its tool of each kind that the hook is for. */
  event: string;
  tools: Partial<Record<Action['kind'], string>>;
  command: string;
  /** The variables in which the CLI would give it the project's folder. */
  folderVariables?: string[];
}

/** A project's set-up for the CLI, as one run gets it. */
export interface CliSetup
  extends Pick<CliSettings, 'denied'>,
    Pick<TrustedSettings, 'hooks' | 'toolHooks' | 'plugins' | 'env'> {
  /** One with no text was too much to include. */
  notes: { path: string; text?: string }[];
  skills: { name: string; description: string; path: string }[];
  agents: SubAgent[];
  /** The text of each slash command. */
  commands: Record<string, string>;
  /** Holds `skills`, `commands` and `agents`, without any setting that could run or allow something. */
  folder?: string;
}

export interface SubAgent {
  name: string;
  description: string;
  instructions: string;
  forbidden: Action['kind'][];
}

export type McpServer =
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string> };
