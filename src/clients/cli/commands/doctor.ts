import type { Command } from 'commander';
import { indent } from '../../../lib/text/clip.ts';
import { printable } from '../../../lib/text/printable.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'doctor', 'try git, tmux, Postgres and each agent CLI, and name the fix for any fault', 'doctor')
    .option('--engines', 'also prove that each CLI asks, obeys a denial and stays in the sandbox; this uses no account')
    .handle(doctor);
}

async function doctor(session: Session, { engines = false }: { engines?: boolean }): Promise<void> {
  const { paint } = session;
  const checks = await (await import('../local/doctor.ts')).runChecks(session.home, session.env, engines);
  const ok = checks.every(({ status }) => status !== 'fault');
  const marks = { ok: paint.green('✓'), note: paint.yellow('!'), fault: paint.red('✗') };
  await session.print({ ok, checks }, () =>
    checks
      .map(
        ({ name, status, detail }) =>
          `${marks[status]} ${name.padEnd(10)}${indent(printable(detail), ' '.repeat(12)).trimStart()}`,
      )
      .join('\n'),
  );
  if (!ok) process.exitCode = 1;
}
