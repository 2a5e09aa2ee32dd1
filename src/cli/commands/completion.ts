import { Argument, type Command, Option } from 'commander';
import { addCommand, withSession } from '../session.ts';

/** Each asks muxcrew for the choices, so it never goes out of date. With none, the shell offers files. */
const SCRIPTS: Record<string, string> = {
  bash: `_muxcrew() {
  local IFS=$'\\n'
  COMPREPLY=($(muxcrew completion bash --choices -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _muxcrew muxcrew`,
  zsh: `_muxcrew() {
  local -a choices=(\${(f)"$(muxcrew completion zsh --choices -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a choices || _files
}
compdef _muxcrew muxcrew`,
  fish: `function __muxcrew
  set -l current (commandline -ct)
  muxcrew completion fish --choices -- (commandline -opc)[2..] "$current" 2>/dev/null | string match '*'; or __fish_complete_path "$current"
end
complete -c muxcrew -f -a '(__muxcrew)'`,
};

export function define(program: Command): void {
  addCommand(
    program,
    'completion',
    "print the script that completes muxcrew's commands and options in a shell",
    'completion bash >> ~/.bashrc',
  )
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .argument('[words...]', 'for the script itself')
    .addOption(new Option('--choices').hideHelp())
    .action(
      withSession((session, shell: string, words: string[], { choices }: { choices?: boolean }) => {
        const text = choices ? choicesAfter(program, words).join('\n') : (SCRIPTS[shell] ?? '');
        return session.print({ text }, () => text);
      }),
    );
}

/** The last word is the one being typed. */
function choicesAfter(program: Command, words: string[]): string[] {
  const [typed = '', previous] = words.toReversed();
  const command = words
    .slice(0, -1)
    .reduce((parent, word) => parent.commands.find((one) => one.name() === word) ?? parent, program);
  const option = command.options.find(
    ({ long, short, required }) => required && previous && [long, short].includes(previous),
  );
  const flags = [
    ...command.options.filter(({ hidden }) => !hidden).flatMap(({ long }) => long ?? []),
    '--json',
    '--help',
  ];
  const plain = [
    ...command.commands.map((one) => one.name()),
    ...command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices),
  ];
  const all = option ? (option.argChoices ?? []) : typed.startsWith('-') ? flags : plain;
  return [...new Set(all)].filter((choice) => choice.startsWith(typed));
}
