import { Command } from 'commander';
import { VERSION } from '../../install.ts';
import { nearestTo } from '../../lib/text/nearest.ts';
import { printable } from '../../lib/text/printable.ts';
import { COMMANDS } from './catalogue.ts';

/** What other tools call it. By its letters, `rm` is nearest to `run`. */
const SYNONYMS = new Map(
  Object.entries({ stop: 'cancel', kill: 'cancel', rm: 'discard', delete: 'discard', list: 'ls', ps: 'ls' }),
);

/** The commands that these words need, and the words as commander is to read them. */
export async function prepare(typed: string[]): Promise<{ program: Command; args: string[] }> {
  const program = new Command('muxcrew')
    .description('Run many coding agents at once, each in its own tmux window and git worktree.')
    .version(VERSION)
    .option('--json', 'print data as JSON on stdout, and the rest on stderr')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      outputError: (text, write) =>
        write(text.includes('too many arguments') ? `${text}Put a text of several words in quotes.\n` : text),
    })
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText(
      'after',
      '\nExamples:\n  muxcrew run "fix the failing test"\n  muxcrew -p "fix the failing test"    # for a script: prints the result',
    )
    .exitOverride();
  const args = withImpliedCommand(typed);
  const named = COMMANDS.find(({ name }) => name === args[0] && name !== 'completion');
  for (const { group, load } of named ? [named] : COMMANDS) (await load()).define(program.commandsGroup(`${group}:`));
  // Without this, help would get a heading of its own.
  program.helpCommand(true);
  requireKnownCommand(
    program,
    args.filter((arg) => arg !== '--json' && arg !== 'help'),
  );
  return { program, args };
}

/** Left to itself, commander answers a typo beside --help with the parent's help, and exit code 0. */
function requireKnownCommand(parent: Command, [word, ...rest]: string[]): void {
  if (word === undefined || word.startsWith('-') || parent.commands.length === 0) return;
  const names = parent.commands.map((command) => command.name());
  const child = parent.commands[names.indexOf(word)];
  if (child) {
    requireKnownCommand(child, rest);
    return;
  }
  const meant = /\s/.test(word) ? 'run' : SYNONYMS.get(word);
  const nearest = meant && names.includes(meant) ? meant : nearestTo(word, names);
  parent.error(`error: unknown command '${printable(word)}'${nearest ? `\n(Did you mean ${nearest}?)` : ''}`);
}

function withImpliedCommand(typed: string[]): string[] {
  if (typed.every((arg) => ['--json', '--all', '-a'].includes(arg))) return ['dashboard', ...typed];
  return ['-p', '--print'].includes(typed[0] ?? '') ? ['run', ...typed] : typed;
}
