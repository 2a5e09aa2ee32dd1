import type { Command } from 'commander';
import { addCommand } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'demo', 'watch a scripted agent fix a bug, in a throwaway home; needs no account', 'demo')
    .option('-y, --yes', 'run unattended, even on a terminal')
    .option('--team', 'have a team of three do it')
    .handle(async (session, { yes = false, team = false }: { yes?: boolean; team?: boolean }) =>
      (await import('../local/demo.ts')).runDemo(session.isJson, yes, team),
    );
}
