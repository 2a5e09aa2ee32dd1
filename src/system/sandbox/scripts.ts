// The shell scripts by which a command gets into the sandbox. They are no Node programs, which would take ten times as long.
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from '../process/environment.ts';

/** Holds the shell code that turns the environment outside into the one inside. Keys stay out of files that way. */
export const INSIDE_VARIABLE = 'MUXCREW_INSIDE';
export const OUTSIDE_COMMAND = 'muxcrew-outside';

export const words = (argv: string[]) => argv.map(shellWord).join(' ');

export function environmentChange(outside: Environment, inside: Environment): string {
  return [...new Set([...Object.keys(outside), ...Object.keys(inside)])]
    .filter((name) => /^[A-Za-z_]\w*$/.test(name) && outside[name] !== inside[name])
    .map((name) => (inside[name] === undefined ? `unset ${name}` : `export ${name}=${shellWord(inside[name])}`))
    .join('\n');
}

/** The first thing that runs inside. Its arguments are the folder to work in, and the command. */
export function arrivalScript(bin: string, proxyPort: number | undefined): string {
  const java = ['http', 'https'].map((one) => `-D${one}.proxyHost=127.0.0.1 -D${one}.proxyPort=${proxyPort}`).join(' ');
  const names = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY', 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'];
  const proxy = [
    `export ${names.map((name) => `${name}=http://127.0.0.1:${proxyPort}`).join(' ')}`,
    'export no_proxy=localhost,127.0.0.1,::1,0.0.0.0 NO_PROXY=localhost,127.0.0.1,::1,0.0.0.0 NODE_USE_ENV_PROXY=1',
    // These outrank a proxy in the person's own npm or git config, which commands could not reach.
    `export npm_config_proxy=$http_proxy npm_config_https_proxy=$http_proxy CARGO_HTTP_PROXY=$http_proxy`,
    `export MAVEN_OPTS="$MAVEN_OPTS ${java} -Daether.connector.http.useSystemProperties=true"`,
    `export GRADLE_OPTS="$GRADLE_OPTS ${java}"`,
  ];
  return [
    'cd "$1" || exit 126',
    'shift',
    `eval "$${INSIDE_VARIABLE}"`,
    `unset ${INSIDE_VARIABLE} SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR all_proxy ALL_PROXY OLDPWD`,
    ...(proxyPort ? proxy : []),
    `export PATH=${shellWord(bin)}:$PATH`,
    'export MUXCREW_PATH=$PATH MUXCREW_TMPDIR=$TMPDIR',
    // As root, tar would give files to users that do not exist in here.
    '[ "$UID" != 0 ] || export TAR_OPTIONS="--no-same-owner $TAR_OPTIONS"',
    'exec "$@"',
  ].join('\n');
}

export interface Explaining {
  tee: string;
  grep: string;
  /** Files: the texts that show a command was stopped, what to say then, and what the network has refused so far. */
  signs: string;
  advice: string;
  refusals: string;
}

/**
 * Runs a command, and then says why the sandbox stopped it, if its output shows that. It does not wait for a server that
 * the command leaves behind. The command gets real pipes, where Node would give it sockets.
 */
export function explainingScript({ tee, grep, signs, advice, refusals }: Explaining): string {
  return `
read -rd '' before < ${shellWord(refusals)}
exec 3>&1 4>&2 5<&0
pass() { ${shellWord(tee)} >(${shellWord(grep)} -acFf ${shellWord(signs)} >&6); }
exec 6< <(
  exec 6>&1
  if [ /dev/fd/3 -ef /dev/fd/4 ]; then exec > >(pass >&3) 2>&1; else exec 2> >(pass >&4) > >(pass >&3); fi
  "$@" <&5 3>&- 4>&- 5<&- 6>&- 62>&- 63>&-
  echo "exit $?" >&6
)
status=1 patience= stopped=
while read -r $patience word code <&6; do
  case $word in
    exit) status=$code patience='-t 0.3'; ((BASH_VERSINFO > 3)) || patience='-t 1' ;;
    [1-9]*) stopped=1 ;;
  esac
done
read -rd '' after < ${shellWord(refusals)}
[ "$after" = "$before" ] || { stopped=1; printf '%s\\n' "\${after#"$before"}" >&2; }
[ -z "$stopped" ] || printf '\\n%s\\n' "$(< ${shellWord(advice)})" >&2
exit "$status"`;
}

/** Asks the runner to run its arguments outside. The answer is an exit code on one line, and then the output. */
export function outsideScript(port: number | undefined, cat: string): string {
  if (!port) return 'echo "Nothing can run outside the sandbox here." >&2; exit 126';
  return `
[ $# -gt 0 ] || { echo "Usage: ${OUTSIDE_COMMAND} PROGRAM [ARGUMENT...]" >&2; exit 2; }
exec 3<> /dev/tcp/127.0.0.1/${port} || exit 126
printf '%s\\0' "$#" "$PWD" "$@" >&3
read -r status <&3
${shellWord(cat)} <&3
exit "\${status:-126}"`;
}

/** Stands for a program on the PATH. A call that begins with one of `starts` goes outside, and any other to the program. */
export function divertingScript(program: string, starts: string[][], before: string): string {
  const patterns = starts.map((start) => `${shellWord(start.map((word) => `${word} `).join(''))}*`);
  const divert = `case "$* " in ${patterns.join(' | ')}) exec "$here/${OUTSIDE_COMMAND}" ${shellWord(program)} "$@" ;; esac`;
  return `here=\${0%/*}
${starts.length > 0 ? divert : ''}
PATH=\${PATH//"$here:"/}
${before}
exec ${shellWord(program)} "$@"`;
}

/** Points git at the view, unless the call is for another repository. */
export function gitViewScript(root: string, view: string): string {
  return `where=(); [ "$1" != -C ] || where=(-C "$2")
case $1 in init | clone) ;; *)
  [ -n "$GIT_DIR" ] || [ "$(git "\${where[@]}" rev-parse --show-toplevel 2> /dev/null)" != ${shellWord(root)} ] ||
    export GIT_DIR=${shellWord(view)} GIT_WORK_TREE=${shellWord(root)} ;;
esac`;
}
