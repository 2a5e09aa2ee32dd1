import { Command, CommanderError } from 'commander';
import { isDisconnected } from '../api/transport.ts';
import { VERSION } from '../install.ts';
import { messageOf } from '../refusal.ts';
import { printable } from '../text/printable.ts';
import { COMMANDS } from './catalogue.ts';

const WRONG_USAGE = 2;

async function main(): Promise<void> {
  const program = new Command('muxcrew')
    .description('Run many coding agents at once, each in its own tmux window and git worktree.')
    .version(VERSION)
    .option('--json', 'print data as JSON on stdout, and the rest on stderr')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText(
      'after',
      '\nExamples:\n  muxcrew run "fix the failing test"\n  muxcrew -p "fix the failing test"    # for a script: prints the result',
    )
    .exitOverride();
  const typed = process.argv.slice(2);
  const args = typed.every((arg) => ['--json', '--all', '-a'].includes(arg))
    ? ['dashboard', ...typed]
    : ['-p', '--print'].includes(typed[0] ?? '')
      ? ['run', ...typed]
      : typed;
  const [name = ''] = args;
  const needed = Object.hasOwn(COMMANDS, name) && name !== 'completion' ? [name] : Object.keys(COMMANDS);
  for (const one of needed) (await COMMANDS[one]?.())?.define(program);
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
