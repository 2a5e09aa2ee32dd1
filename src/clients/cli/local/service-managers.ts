import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { XMLBuilder } from 'fast-xml-parser';
import type { Home } from '../../../system/home/paths.ts';

/** A home's service: its file, and the manager's commands for it. */
export interface ManagedService {
  name: string;
  file: string;
  content: string;
  probe: string[];
  start: string[][];
  stop: string[];
  /** Succeeds until the service is gone, where `stop` returns before that. */
  isLoaded?: string[];
  advice: string;
}

export function systemd(home: Home, command: string[]): ManagedService {
  const name = `${home.tmuxLabel}.service`;
  const systemctl = (...args: string[]) => ['systemctl', '--user', ...args];
  // systemd reads JSON's escapes. It expands % everywhere, and $ in a command.
  const quote = (text: string) => JSON.stringify(text).replaceAll('%', '%%');
  return {
    name,
    file: join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user', name),
    content: `[Unit]
Description=muxcrew daemon

[Service]
ExecStart=${command.map((word, place) => quote(place > 0 ? word.replaceAll('$', '$$$$') : word)).join(' ')}
Environment=${quote(`MUXCREW_HOME=${home.root}`)}
Restart=on-failure
RestartSec=5
# tmux, the agents and Postgres are in this unit's cgroup, and must outlive it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
    probe: systemctl('show-environment'),
    start: [systemctl('daemon-reload'), systemctl('enable', '--now', name)],
    stop: systemctl('disable', '--now', name),
    advice: 'To keep it running after you log out: loginctl enable-linger',
  };
}

export function launchd(home: Home, command: string[]): ManagedService {
  const name = home.tmuxLabel;
  const file = join(homedir(), 'Library', 'LaunchAgents', `${name}.plist`);
  const domain = `gui/${userInfo().uid}`;
  const string = (text: string) => new XMLBuilder().build({ string: text });
  return {
    name,
    file,
    content: `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key><array>${command.map(string).join('')}</array>
  <key>EnvironmentVariables</key><dict><key>MUXCREW_HOME</key>${string(home.root)}</dict>
  <key>StandardErrorPath</key>${string(home.log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <!-- tmux, the agents and Postgres must outlive the service, and not be throttled as background work. -->
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`,
    probe: ['launchctl', 'print', domain],
    start: [['launchctl', 'bootstrap', domain, file]],
    stop: ['launchctl', 'bootout', `${domain}/${name}`],
    isLoaded: ['launchctl', 'print', `${domain}/${name}`],
    advice: 'It starts again whenever you log in.',
  };
}
