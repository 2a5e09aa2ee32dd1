import { CommanderError } from 'commander';
import { isDisconnected } from '../../core/api/transport.ts';
import { messageOf } from '../../lib/refusal.ts';
import { printable } from '../../lib/text/printable.ts';
import { prepare } from './program.ts';

const WRONG_USAGE = 2;

async function main(): Promise<void> {
  const { program, args } = await prepare(process.argv.slice(2));
  await program.parseAsync(args, { from: 'user' });
}

// `muxcrew log JOB | head` is no fault.
process.stdout.on('error', () => process.exit());

main().catch((error) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
    return;
  }
  const lost = 'The daemon went away before it answered. Agents go on; see what happened with: muxcrew ls';
  process.stderr.write(`muxcrew: ${isDisconnected(error) ? lost : printable(messageOf(error))}\n`);
  process.exitCode = 1;
});
