import { Argument, type Command, Option } from 'commander';
import { type Choice, choicesAfter } from '../completions.ts';
import { addCommand } from '../session.ts';

/** Each asks muxcrew for the choices, so it never goes out of date. With none, the shell offers files. */
const SCRIPTS: Record<string, string> = {
  bash: `_muxcrew() {
  local IFS=$'\\n'
  COMPREPLY=($(muxcrew completion bash --choices -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _muxcrew muxcrew`,
  zsh: `_muxcrew() {
  local -a choices=(\${(f)"$(muxcrew completion zsh --choices --described -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  choices=(\${choices//:/\\\\:})
  choices=(\${choices/$'\\t'/:})
  _describe muxcrew choices || _files
}
compdef _muxcrew muxcrew`,
  fish: `function __muxcrew
  set -l current (commandline -ct)
  muxcrew completion fish --choices --described -- (commandline -opc)[2..] "$current" 2>/dev/null | string match '*'; or __fish_complete_path "$current"
end
complete -c muxcrew -f -a '(__muxcrew)'`,
};

interface Options {
  choices?: boolean;
  described?: boolean;
}

export function define(program: Command): void {
  addCommand(
    program,
    'completion',
    "print the script that completes muxcrew's commands, options and ids in a shell",
    'completion bash >> ~/.bashrc',
  )
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .argument('[words...]', 'for the script itself')
    .addOption(new Option('--choices').hideHelp())
    .addOption(new Option('--described').hideHelp())
    .handle(async (session, shell: string, words: string[], { choices, described }: Options) => {
      const lineOf = ({ word, about }: Choice) => (described && about ? `${word}\t${about}` : word);
      const text = choices
        ? (await choicesAfter(session, program, words)).map(lineOf).join('\n')
        : (SCRIPTS[shell] ?? '');
      return session.print({ text }, () => text);
    });
}
