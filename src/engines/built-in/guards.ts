import { resolve } from 'node:path';
import { definePlugin } from '../plugin-api/api.ts';
import { parseShell } from '../policy/shell.ts';
import { guardCommand } from './command-guards.ts';

export const guards = definePlugin({
  hooks: {
    beforeToolCall: ({ action, policy }) =>
      action.kind === 'command'
        ? guardCommand(parseShell(action.command), resolve(policy.root, action.cwd ?? ''), policy)
        : undefined,
  },
});
