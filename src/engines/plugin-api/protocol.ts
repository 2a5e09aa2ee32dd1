// What a plugin's thread and its owner say to each other.
import type { Engine } from '../contract.ts';
import type { Host, Plugin, PluginTool } from './api.ts';

/** All that is needed to load a plugin. `entry` is in a copy that never changes, so it can stand in a run's spec. */
export interface PluginRef extends Pick<Host, 'home' | 'project' | 'settings' | 'data'> {
  name: string;
  entry: string;
}

/** What a plugin offers, without its functions. */
export interface Offer extends Required<Pick<Plugin, 'prices' | 'themes'>> {
  engines: (Pick<Engine, 'id' | 'program'> & Partial<Engine> & { methods: string[] })[];
  tools: Record<string, Omit<PluginTool, 'run'>>;
  commands: Record<string, string>;
  panels: string[];
  hooks: string[];
  libraryKinds: ('agents' | 'skills')[];
  documents: string[];
  hasSetup: boolean;
}

export type ToPlugin =
  /** Calls the function at `path` within the plugin. */
  { id: number; path: (string | number)[]; args: unknown[]; project?: string } | { confirmed: number; isYes: boolean };

export type FromPlugin =
  | { id: number; result?: unknown; error?: string }
  | { confirm: number; forCall: number; question: string; details: string }
  | { notify: string };
