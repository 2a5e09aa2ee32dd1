import type { Command } from 'commander';
import { landJob } from '../land.ts';
import { addCommand, withSession } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'merge <job>',
    'land a job in review, once the merged result passes the check',
    'merge k3fa',
  ).action(withSession((session, id: string) => landJob(session, id)));
}
