import type { SshAddress } from './address.ts';
import { lastWords, type Route } from './route.ts';

/** These win over the person's config. A connection that they have opened with ControlMaster is still shared. */
const OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=15',
  'ServerAliveInterval=15',
  'ServerAliveCountMax=3',
  'ForwardAgent=no',
  'ForwardX11=no',
  'ClearAllForwardings=yes',
  'Tunnel=no',
  'SetEnv=MUXCREW_LINK=ssh',
  'RemoteCommand=none',
  'PermitLocalCommand=no',
  'ControlMaster=no',
  'ControlPersist=no',
  'EscapeChar=none',
  'LogLevel=ERROR',
].flatMap((option) => ['-o', option]);

/** No option undoes a config's SendEnv. So ssh is asked what it would send, and starts without those variables. */
const SSH_WITHOUT_SENT_VARIABLES = `set -f
command -v ssh >/dev/null || { echo 'ssh is not installed' >&2; exit 127; }
patterns=$(ssh -G "$@" 2>/dev/null </dev/null | while read -r key value; do [ "$key" = sendenv ] && echo "$value"; done)
[ -z "$patterns" ] || for name in $(/usr/bin/env | while IFS== read -r name value; do echo "$name"; done); do
  case $name in PATH | HOME | TERM | SSH_* | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
  for pattern in $patterns; do case $name in $pattern) unset "$name" ;; esac; done
done
exec ssh "$@"`;

/** Reaches a host with the person's own ssh and its config. */
export function sshRoute(address: SshAddress): Route {
  const { user, host, port, folder } = address;
  const target = [...(user ? ['-l', user] : []), ...(port ? ['-p', String(port)] : []), '--', host];
  return {
    folder,
    command: (script, { isTerminal = false } = {}) => ({
      program: '/bin/sh',
      args: [
        '-c',
        SSH_WITHOUT_SENT_VARIABLES,
        'ssh',
        isTerminal ? '-tt' : '-T',
        ...OPTIONS,
        ...target,
        forAnyShell(script),
      ],
      // The ssh for a jump host gets none of the options. With this and without a terminal, it cannot ask either.
      env: { SSH_ASKPASS_REQUIRE: 'never' },
    }),
    explain: (stderr) => explain(address, stderr),
  };
}

/** sshd hands the line to the login shell. Shells disagree on quotes, backslashes, `!` and line ends, so those go as octal. */
function forAnyShell(script: string): string {
  const octal = (character: string) =>
    [...Buffer.from(character)].map((byte) => `\\0${byte.toString(8).padStart(3, '0')}`).join('');
  return `exec /bin/sh -c 'eval "$(printf %b "$1")"' sh '${script.replace(/['\\!]|[^ -~]/gu, octal)}'`;
}

function explain({ user, host, port }: SshAddress, stderr: string): string {
  const target = `${port ? `-p ${port} ` : ''}${user ? `${user}@` : ''}${host}`;
  // It may be a jump host that fails, so the name is taken from ssh's words where they have one.
  const named = (pattern: RegExp) => pattern.exec(stderr)?.[1] ?? host;
  const unreached = named(/connect to host ([\w.:-]+ port \d+)/);
  if (/^ssh is not installed/m.test(stderr)) return 'ssh is not installed on this machine. Install the OpenSSH client.';
  if (/Could not resolve hostname|open failed: .*(not known|name resolution)/.test(stderr))
    return `The name ${named(/resolve hostname ([\w.-]+)/)} is not known. Check its spelling, your network and ~/.ssh/config.`;
  if (/REMOTE HOST IDENTIFICATION HAS CHANGED/.test(stderr)) {
    const known = named(/Host key for ([\w.:[\]-]+) has changed/);
    const fix = `If you know why, run: ssh-keygen -R '${known}' and then: ssh ${target}`;
    return `The host key of ${known} has changed: it was set up anew, or another machine answers in its place. ${fix}`;
  }
  if (/Host key verification failed/.test(stderr))
    return `The host key of ${host}, or of its jump host, is not known yet. Check and accept it once: ssh ${target}`;
  if (/Permission denied \(|Too many authentication failures/.test(stderr)) {
    const refuser = named(/@([\w.:-]+): Permission denied/);
    const cause = `${refuser === host ? host : `${refuser} (for ${host})`} accepts none of your keys, and muxcrew types no password.`;
    return `${cause} Load a key with ssh-add, or run: ssh-copy-id ${target}`;
  }
  if (/Connection refused/.test(stderr))
    return `${unreached} refuses the connection. Start its ssh server, or check the port.`;
  if (/timed out|No route to host|Network is unreachable|not responding/.test(stderr))
    return `${unreached} does not answer. Check that it is on and that your network reaches it: ssh ${target}`;
  const words = lastWords(stderr);
  return `The connection to ${host} ended${words ? ` (${words})` : ''}. Check that this works: ssh ${target}`;
}
