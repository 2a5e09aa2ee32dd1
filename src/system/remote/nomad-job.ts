import type { NomadAddress } from './address.ts';
import type { NomadCli } from './nomad-cli.ts';
import type { Route } from './route.ts';

const TASK = 'worker';
const FOLDER = '$NOMAD_TASK_DIR/muxcrew';
const SECOND = 1e9;

/**
 * The task only holds the allocation. When that stops, it ends all that runs from the worker's install, since without
 * cgroups Nomad does not know of the tmux server. Runners end their agents on SIGHUP, and tmux ends on SIGTERM.
 * Nomad would replace a variable in braces, so there is none.
 */
const HOLD = `versions="$(cd "$NOMAD_TASK_DIR" && pwd -P)/muxcrew/versions/"
running() {
  if [ -r /proc/self/cmdline ]; then echo "$versions" | grep -lsF -f - /proc/[0-9]*/cmdline | tr -dc '0-9\\n'
  else ps -axww -o pid= -o args= | while read -r pid line; do case $line in (*"$versions"*) echo "$pid" ;; esac; done
  fi
}
stop() {
  for signal in HUP 0 0 0 0 0 TERM 0 0 0 0 0 KILL; do
    pids=$(running)
    [ -n "$pids" ] || break
    kill -$signal $pids 2>/dev/null
    sleep 0.3
  done
  kill $! 2>/dev/null
  exit 0
}
trap stop TERM INT HUP
while :; do sleep 86400 & wait $!; done`;

/** A task gets the variables of Nomad's own service, but each CLI's login is in the home of the task's user. */
const AS_AT_LOGIN = `USER=$(id -un) && LOGNAME=$USER && export USER LOGNAME
case $USER in '' | *[!A-Za-z0-9._-]*) ;; *) eval "HOME=~$USER"; export HOME ;; esac
entry=$(getent passwd "$USER" 2>/dev/null)
case $entry in '' | */nologin | */false) ;; *) export SHELL="\${entry##*:}" ;; esac
cd 2>/dev/null`;

/** A service, since Nomad moves one off a client that is drained, where it would wait for a batch job to end. */
export function jobFor(id: string, address: NomadAddress): object {
  const task = {
    Name: TASK,
    Driver: 'raw_exec',
    User: address.user,
    Config: { command: '/bin/sh', args: ['-c', HOLD] },
    Resources: { CPU: address.cpu, MemoryMB: address.memory },
    KillSignal: 'SIGTERM',
    KillTimeout: 15 * SECOND,
    LogConfig: { MaxFiles: 1, MaxFileSizeMB: 1 },
  };
  return {
    ID: id,
    Type: 'service',
    NodePool: address.pool,
    Datacenters: [address.datacenter ?? '*'],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Nomad's own notation
    Constraints: address.class ? [{ LTarget: '${node.class}', Operand: '=', RTarget: address.class }] : [],
    TaskGroups: [
      {
        Name: TASK,
        Count: 1,
        Update: { MaxParallel: 0 },
        Migrate: { HealthCheck: 'task_states', MinHealthyTime: SECOND },
        ReschedulePolicy: { Unlimited: true, Delay: 5 * SECOND, DelayFunction: 'exponential', MaxDelay: 300 * SECOND },
        Tasks: [task],
      },
    ],
  };
}

export function allocationRoute(cli: NomadCli, allocation: string): Route {
  return {
    folder: FOLDER,
    command: (script, { isTerminal = false } = {}) => ({
      program: 'nomad',
      args: [
        'alloc',
        'exec',
        '-i',
        `-t=${isTerminal}`,
        '-e=none',
        `-task=${TASK}`,
        allocation,
        '/bin/sh',
        '-c',
        `${AS_AT_LOGIN}\n${script}`,
      ],
      env: cli.target,
    }),
    explain(stderr) {
      const short = allocation.slice(0, 8);
      const advice = `To see why: nomad alloc status ${short}`;
      if (/No allocation\(s\)|not running|Unknown allocation|task not found/i.test(stderr))
        return `The Nomad allocation ${short} has stopped. ${advice}`;
      if (/node down|No path to node|unexpected EOF/i.test(stderr))
        return `The Nomad allocation ${short} is out of reach. ${advice}`;
      return cli.explain(stderr);
    },
  };
}
