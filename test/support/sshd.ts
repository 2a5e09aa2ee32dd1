import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import which from 'which';
import { provideSshd } from '../../scripts/system-programs.mjs';
import { AS_USER, Machine } from './machine.ts';
import { Relay } from './relay.ts';
import { eventually } from './sandbox.ts';

export async function makeKey(file) {
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'test', '-f', file]);
  return readFileSync(`${file}.pub`, 'utf8');
}

const isListener = ({ command }) => command.includes('[listener]');

/** A host with a real sshd on loopback, which a sandbox's `ssh` knows by an alias. */
export class SshHost extends Machine {
  /** A program that is given as `undefined` is left out. With a `latencyMs`, even 0, `relay` is in between. */
  static async start(box, { alias = 'box', latencyMs, ...options } = {}) {
    const host = new SshHost(box, options);
    try {
      await host.setUp(box, alias, latencyMs);
      return host;
    } catch (error) {
      await host.close();
      throw error;
    }
  }

  private async setUp(box, alias, latencyMs) {
    const folder = join(box.root, 'ssh', alias);
    mkdirSync(folder, { recursive: true });
    this.alias = alias;
    this.address = `ssh://${alias}`;
    /** The files of the person's side. */
    this.client = { config: join(folder, 'config'), key: join(folder, 'key'), knownHosts: join(folder, 'known_hosts') };
    const [hostKey, userKey] = await Promise.all([
      makeKey(this.path('host-key')),
      makeKey(this.client.key),
      this.boot(),
    ]);
    this.write('host-key', readFileSync(this.path('host-key')));
    this.write('authorized-keys', userKey);
    // Another test may take the port first.
    for (let tries = 1; !this.port; tries++) {
      this.port = await getPort({ host: '127.0.0.1' });
      await this.resume().catch((error) => {
        this.port = undefined;
        if (tries === 3) throw error;
      });
    }
    if (latencyMs !== undefined) this.relay = await Relay.start(this.port, { latencyMs });
    writeFileSync(this.client.knownHosts, `${alias} ${hostKey}`);
    writeFileSync(
      this.client.config,
      `Host ${alias}\nHostName 127.0.0.1\nPort ${this.relay?.port ?? this.port}\nUser ${this.user}\nHostKeyAlias ${alias}
      IdentityFile ${this.client.key}\nUserKnownHostsFile ${this.client.knownHosts}\n`,
    );
    provideSsh(box);
  }

  /** Adds lines to this host's part of the person's ssh config. */
  configure(lines) {
    appendFileSync(this.client.config, `${lines}\n`);
  }

  /** Starts the sshd. It runs as the user, so it needs no account and no folder of the system's. */
  async resume() {
    if (this.processes().some(isListener)) return;
    const files = this.reachable(provideSshd());
    const libraries = ['lib', 'usr/lib'].flatMap((name) =>
      orNone(join(provideSshd(), name))
        .filter((one) => one.includes('-linux-'))
        .map((one) => join(files, name, one)),
    );
    // Newer versions are split into several programs.
    const parts = Object.entries({ SshdSessionPath: 'sshd-session', SshdAuthPath: 'sshd-auth' })
      .filter(([, name]) => orNone(join(provideSshd(), 'usr/lib/openssh')).includes(name))
      .map(([option, name]) => `${option} ${join(files, 'usr/lib/openssh', name)}`);
    const variables = Object.entries(this.env).map((pair) => JSON.stringify(pair.join('=')));
    const config = [
      `ListenAddress 127.0.0.1:${this.port}\nHostKey ${this.path('host-key')}\nAuthorizedKeysFile ${this.path('authorized-keys')}`,
      'PidFile none\nStrictModes no\nUsePAM no\nPrintMotd no\nPrintLastLog no\nMaxStartups 200\nAcceptEnv *',
      `SetEnv ${variables.join(' ')}`,
      ...parts,
      ...(parts.length > 0 ? ['PerSourcePenalties no'] : []),
    ];
    const log = this.write('sshd.log', '');
    const sshd = [join(files, 'usr/sbin/sshd'), '-D', '-E', log, '-f', this.write('sshd-config', config.join('\n'))];
    this.launch([...AS_USER, ...sshd], { LD_LIBRARY_PATH: libraries.join(':') });
    await eventually(
      () => {
        const said = readFileSync(log, 'utf8');
        if (/Cannot bind|Bad config|exiting/.test(said)) throw new Error(`sshd did not start: ${said}`);
        return said.includes('Server listening');
      },
      `sshd to listen. See ${this.path('log')}`,
    );
  }

  /** Stops the sshd and ends its connections. What runs in tmux goes on. */
  async stop() {
    await this.kill(({ command }) => /^\S*sshd/.test(command));
  }

  /** Ends the open connections. */
  cutLinks() {
    return this.kill((one) => /^\S*sshd/.test(one.command) && !isListener(one));
  }

  async reboot() {
    await this.powerOff();
    await this.boot();
    await this.resume();
  }

  /** A reboot after which the home is empty. The keys stay. */
  async wipe() {
    await this.powerOff();
    this.emptyHome();
    await this.reboot();
  }

  override async close() {
    await this.relay?.close();
    await super.close();
    if (this.client) rmSync(join(this.client.config, '..'), { recursive: true, force: true });
  }
}

const orNone = (folder) => (existsSync(folder) ? readdirSync(folder) : []);

/** The real ssh, which reads nothing of this machine's ~/.ssh or /etc/ssh. */
function provideSsh(box) {
  const [program, config] = [join(box.bin, 'ssh'), join(box.root, 'ssh', 'config')];
  if (existsSync(program)) return;
  const usual = 'IdentitiesOnly yes\nIdentityAgent none\nGlobalKnownHostsFile /dev/null\nUpdateHostKeys no';
  const unknown = `Host *\nUserKnownHostsFile /dev/null\nIdentityFile ${join(box.root, 'ssh', 'no-key')}`;
  writeFileSync(config, `${usual}\nInclude ${join(box.root, 'ssh', '*', 'config')}\n${unknown}\n`);
  writeFileSync(program, `#!/bin/sh\nexec ${which.sync('ssh')} -F ${config} "$@"\n`, { mode: 0o755 });
}
