import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { installed } from '../../src/install.ts';
import { orUndefined } from '../../src/lib/or-undefined.ts';
import { shellWord } from '../../src/lib/text/shell-word.ts';
import { eventually } from './sandbox.ts';

const TOOLS =
  `sh bash env cat ls cp rm mv ln mkdir touch sleep grep sed head tr wc uname dirname basename true false which id
  mktemp chmod df getent git tmux bwrap unshare nsenter setsid`.split(/\s+/);
const UID = 65534;
const SYSTEM = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' };
export const AS_USER = [which.sync('setpriv'), `--reuid=${UID}`, `--regid=${UID}`, '--clear-groups'];

const isOpenToAll = (path) => path === '/' || (isOpenToAll(dirname(path)) && (fs.statSync(path).mode & 0o001) > 0);

/**
 * Stands for another machine: it has processes and mounts of its own, and a user with a home whom only it knows. Its
 * files and loopback are this machine's. All of its processes end with the process that started it.
 */
export class Machine {
  user = 'worker';

  constructor(box, { programs = {}, env = {}, shell = which.sync('bash') } = {}) {
    if (process.getuid() !== 0) throw new Error('A test with another host switches users, so it must run as root.');
    this.root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mh-')));
    fs.chmodSync(this.root, 0o755);
    [this.home, this.bin] = [this.path('user'), this.path('bin')];
    for (const name of ['bin', 'package', 'own']) fs.mkdirSync(this.path(name));
    this.env = {
      PATH: this.bin,
      HOME: this.home,
      MUXCREW_DEMO_SCRIPT: this.path('script.json'),
      MUXCREW_SHARE_ENVIRONMENT: '1',
      TMPDIR: this.path('tmp'),
      TMUX_TMPDIR: this.path('tmp'),
      OLLAMA_HOST: '127.0.0.1:9',
      LMSTUDIO_HOST: '127.0.0.1:9',
      HF_ENDPOINT: 'http://127.0.0.1:9',
      GIT_CONFIG_NOSYSTEM: '1',
      ...env,
    };
    const tools = Object.fromEntries(TOOLS.map((name) => [name, which.sync(name)]));
    for (const [name, path] of Object.entries({ ...tools, node: process.execPath, ...programs }))
      if (path) fs.symlinkSync(this.reachable(path), join(this.bin, name));
    this.write(
      'passwd',
      `root:*:0:0::${this.path('own')}:/bin/sh\n${this.user}:*:${UID}:${UID}::${this.home}:${shell}\n`,
    );
    this.write('group', `root:x:0:\n${this.user}:x:${UID}:\n`);
    this.emptyHome();
    this.followScript(box);
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** Writes a file for the user, in one step. */
  write(name, text) {
    fs.writeFileSync(this.path(`${name}.new`), text, { mode: 0o600 });
    fs.chownSync(this.path(`${name}.new`), UID, UID);
    fs.renameSync(this.path(`${name}.new`), this.path(name));
    return this.path(name);
  }

  /** A path by which the user gets at a file, which may lie in root's home. */
  reachable(path) {
    const real = fs.realpathSync(path);
    if (isOpenToAll(real)) return real;
    if (real.startsWith(`${installed()}/`)) return this.path('package', real.slice(installed().length));
    const copy = this.path('own', real.replaceAll('/', '-'));
    fs.cpSync(real, copy, { recursive: true });
    return copy;
  }

  emptyHome() {
    for (const folder of [this.home, this.path('tmp')]) {
      fs.rmSync(folder, { recursive: true, force: true });
      fs.mkdirSync(folder, { mode: 0o700 });
      fs.chownSync(folder, UID, UID);
    }
  }

  private followScript(box) {
    const copy = () => {
      if (fs.existsSync(this.root) && fs.existsSync(box.env.MUXCREW_DEMO_SCRIPT))
        this.write('script.json', fs.readFileSync(box.env.MUXCREW_DEMO_SCRIPT));
    };
    const script = box.script.bind(box);
    box.script = (...args) => {
      script(...args);
      copy();
    };
    copy();
  }

  async boot() {
    // The system's profile would put the system's folders on PATH. The first process starts each line that it is sent.
    const script = `set -e; mount --bind passwd /etc/passwd; mount --bind group /etc/group; mount --bind /dev/null /etc/profile
      ${isOpenToAll(installed()) ? '' : `mount --bind -o ro ${shellWord(installed())} package`}
      set +e; echo; while read -r line; do eval "$line" </dev/null & done`;
    const flags = ['--mount', '--propagation=private', '--pid', '--fork', '--mount-proc', '--kill-child'];
    this.first = spawn('unshare', [...flags, 'bash', '--norc', '-c', script], {
      cwd: this.root,
      env: SYSTEM,
      detached: true,
      stdio: ['pipe', 'pipe', fs.openSync(this.path('log'), 'a')],
    });
    this.ended = once(this.first, 'exit');
    const isUp = await Promise.race([once(this.first.stdout, 'data').then(() => true), this.ended.then(() => false)]);
    if (!isUp) throw new Error(`The test's machine did not start: ${this.log()}`);
    this.firstPid = Number(execFileSync('cat', [`/proc/${this.first.pid}/task/${this.first.pid}/children`]));
  }

  log() {
    return fs.readFileSync(this.path('log'), 'utf8').slice(-4000);
  }

  /** Starts a program in the background, as root and with only this environment. */
  launch(argv, env = {}) {
    const variables = Object.entries(env).map((pair) => pair.join('='));
    this.first.stdin.write(`exec env -i ${[...variables, ...argv].map(shellWord).join(' ')} >&2\n`);
  }

  /** Runs a shell script as the user, in their home. It gives execa's result, and does not throw. */
  exec(script, { asRoot = false } = {}) {
    const enter = ['--target', String(this.firstPid), '--mount', '--pid', ...(asRoot ? [] : AS_USER)];
    const env = { ...this.env, ...(asRoot && SYSTEM) };
    const options = { env, extendEnv: false, reject: false, input: '' };
    return execa(which.sync('nsenter'), [...enter, '/bin/sh', '-c', `cd; ${script}`], options);
  }

  /** Its processes, with the ids that they have on this machine. */
  processes(parent = this.firstPid) {
    const read = (...parts) => orUndefined(() => fs.readFileSync(join('/proc', ...parts.map(String)), 'utf8')) ?? '';
    const threads = orUndefined(() => fs.readdirSync(`/proc/${parent}/task`)) ?? [];
    const children = threads.flatMap((thread) => read(parent, 'task', thread, 'children').split(' ').filter(Boolean));
    return children.flatMap((pid) => [
      { pid: Number(pid), parent, command: read(pid, 'cmdline').replaceAll('\0', ' ').trim() },
      ...this.processes(Number(pid)),
    ]);
  }

  /** Kills those of its processes that `isMeant` picks, and says how many they were. */
  async kill(isMeant) {
    const pids = this.processes()
      .filter(isMeant)
      .map(({ pid }) => pid);
    for (const pid of pids) orUndefined(() => process.kill(pid, 'SIGKILL'));
    await eventually(() => !this.processes().some(({ pid, command }) => command && pids.includes(pid)));
    return pids.length;
  }

  killWorkers() {
    return this.kill(({ command }) => command.endsWith('/dist/worker.js serve'));
  }

  /** The kernel kills all of its processes when the first one ends. */
  async powerOff() {
    this.firstPid = undefined;
    this.first?.stdin.destroy();
    await this.ended;
  }

  async close() {
    await this.powerOff();
    fs.rmSync(this.root, { recursive: true, force: true });
  }
}
