import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Launch } from '../contract.ts';
import type { Item } from './protocol.ts';

/** The settings by which Codex knows the project's sub-agents. Each gets its instructions, and nothing that runs. */
export function subAgentSettings({ setup, scratch, isReadOnly }: Launch): Record<string, unknown> {
  if (isReadOnly) return { 'agents.enabled': false };
  const entries = setup?.agents.map(({ name, description, instructions }, at) => {
    const file = join(scratch, `agent-${at}.toml`);
    writeFileSync(file, stringify({ developer_instructions: instructions || description }));
    return [`agents.${name.replace(/[^\w-]/g, '-')}`, { description: description || name, config_file: file }];
  });
  return Object.fromEntries(entries ?? []);
}

/** Follows the threads that the agent has started. */
export class SubThreads {
  /** The call that started each. */
  private readonly callIds = new Map<string, string>();
  /** Those at work, each with its turn once that has begun. */
  readonly working = new Map<string, string | undefined>();

  callIdOf(threadId: string): string {
    return this.callIds.get(threadId) ?? threadId;
  }

  follow(item: Item): void {
    if (item.type !== 'subAgentActivity' || item.kind !== 'started' || this.callIds.has(item.agentThreadId)) return;
    this.callIds.set(item.agentThreadId, item.id);
    this.working.set(item.agentThreadId, this.working.get(item.agentThreadId));
  }
}
