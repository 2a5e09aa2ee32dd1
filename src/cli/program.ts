import { Command } from 'commander';
import { VERSION } from '../install.ts';
import { COMMANDS } from './catalogue.ts';

/** The commands that these words need, and the words as commander is to read them. */
export async function prepare(typed: string[]): Promise<{ program: Command; args: string[] }> {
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
  const args = withImpliedCommand(typed);
  const [name = ''] = args;
  const needed = Object.hasOwn(COMMANDS, name) && name !== 'completion' ? [name] : Object.keys(COMMANDS);
  for (const one of needed) (await COMMANDS[one]?.())?.define(program);
  return { program, args };
}

function withImpliedCommand(typed: string[]): string[] {
  if (typed.every((arg) => ['--json', '--all', '-a'].includes(arg))) return ['dashboard', ...typed];
  return ['-p', '--print'].includes(typed[0] ?? '') ? ['run', ...typed] : typed;
}
