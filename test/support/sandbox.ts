import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import which from 'which';
import { socketClient } from '../../src/clients/shared/socket-client.ts';
import { installed } from '../../src/install.ts';
import { orUndefined } from '../../src/lib/or-undefined.ts';
import { findPostgres } from '../../src/system/db/binaries.ts';
import { connect } from '../../src/system/db/open.ts';
import { replaceFile } from '../../src/system/home/durable.ts';
import { locateHome } from '../../src/system/home/paths.ts';
import { processTable } from '../../src/system/platform/platform.ts';

export const CLI = installed('dist', 'muxcrew.cjs');
export const [POSTGRES] = await findPostgres(process.env);

const ENDED = ['done', 'failed', 'cancelled'];

/** What a daemon needs to download the real model. */
export const ONLINE = {
  HF_ENDPOINT: process.env.HF_ENDPOINT ?? '',
  ...(process.env.NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS }),
};

/** A muxcrew home with an environment built from nothing, so no test can reach the person's own logins or servers. */
export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'mc-')));
  bin = join(this.root, 'bin');
  cli = CLI;
  private scenes = [];
  private count = 0;

  constructor({ homeName = 'home', env = {} } = {}) {
    for (const folder of ['bin', 'user', 'tmp']) mkdirSync(join(this.root, folder));
    // No system folder is on PATH, since one could hold a real agent CLI.
    const tools = [
      'sh',
      'env',
      'cat',
      'ls',
      'cp',
      'rm',
      'mv',
      'ln',
      'mkdir',
      'touch',
      'sleep',
      'grep',
      'sed',
      'head',
      'tr',
      'wc',
      'uname',
      'dirname',
      'basename',
      'git',
      'tmux',
      'npm',
      'bash',
      'true',
      'false',
      'which',
      'id',
      'mktemp',
    ];
    for (const tool of [...tools, ...(process.platform === 'linux' ? ['unshare', 'setsid'] : [])])
      symlinkSync(which.sync(tool), join(this.bin, tool));
    for (const tool of ['initdb', 'pg_ctl', 'postgres']) symlinkSync(join(POSTGRES.folder, tool), join(this.bin, tool));
    symlinkSync(process.execPath, join(this.bin, 'node'));
    symlinkSync(CLI, join(this.bin, 'muxcrew'));
    writeFileSync(
      join(this.root, 'user', '.gitconfig'),
      '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
    );
    this.env = {
      PATH: this.bin,
      HOME: join(this.root, 'user'),
      MUXCREW_HOME: join(this.root, homeName),
      MUXCREW_DEMO_SCRIPT: join(this.root, 'script.json'),
      // A login shell would read this machine's profile, and so put the system's folders on PATH.
      MUXCREW_SHARE_ENVIRONMENT: '1',
      TMPDIR: join(this.root, 'tmp'),
      TMUX_TMPDIR: this.root,
      // Where nothing listens, so that no test reaches a model server of the person's.
      OLLAMA_HOST: '127.0.0.1:9',
      LMSTUDIO_HOST: '127.0.0.1:9',
      HF_ENDPOINT: 'http://127.0.0.1:9',
      GIT_CONFIG_NOSYSTEM: '1',
      npm_config_update_notifier: 'false',
      ...env,
    };
    this.home = locateHome(this.env);
    this.api = socketClient(this.home, 'test');
  }

  /** Has commands ask, and lets them write the test's own files, by which a test follows and holds them. */
  openToCommands() {
    mkdirSync(this.home.root, { recursive: true, mode: 0o700 });
    writeFileSync(this.home.config, `mode = "auto-edit"\nallow_writes = ${JSON.stringify([this.root])}\n`, {
      mode: 0o600,
    });
    return this;
  }

  /** A fresh path in the sandbox. */
  path(name = 'file') {
    return join(this.root, `${name}-${++this.count}`);
  }

  /** Has the demo agent take these steps for any message that contains `when`. Later scenes win. */
  script(when, steps) {
    this.scenes.unshift({ when, steps });
    replaceFile(this.env.MUXCREW_DEMO_SCRIPT, JSON.stringify(this.scenes));
  }

  exec(program, args, { cwd = this.root, env = {}, ...options } = {}) {
    return execa(program, args, {
      cwd,
      env: { ...this.env, ...env },
      extendEnv: false,
      reject: false,
      input: '',
      ...options,
    });
  }

  muxcrew(args, options) {
    return this.exec(process.execPath, [this.cli, ...args], options);
  }

  /** The JSON of a command that must succeed. */
  async json(args, options) {
    const result = await this.muxcrew([...args, '--json'], options);
    if (result.failed) throw new Error(`muxcrew ${args[0]} failed: ${result.stderr}`);
    return JSON.parse(result.stdout);
  }

  async tmux(...args) {
    return (await this.exec('tmux', ['-u', '-L', this.home.tmuxLabel, ...args])).stdout;
  }

  /** The id of a job's window, once it has one. */
  async windowOf(job) {
    return (await eventually(() => this.api.call('jobs.window', { id: job.id }), `a window of ${job.id}`)).windowId;
  }

  async events(job) {
    const events = [];
    for await (const batch of this.api.events({ after: 0, jobId: job.id, follow: false })) events.push(...batch);
    return events;
  }

  /** Waits until the job's agent has said this. */
  hears(job, words) {
    return eventually(async () => (await this.events(job)).some(({ text }) => text === words), `the words "${words}"`);
  }

  async event(job, type) {
    return eventually(async () => (await this.events(job)).findLast((event) => event.type === type), `a ${type} event`);
  }

  /**
   * The job, once it is in one of these states. A job that ends otherwise fails the test at once. On the way to `done`,
   * one that has only words to show is marked as done, as a person would.
   */
  async reach(job, ...states) {
    const asksReply = ({ status }) => states.includes('done') && status?.kind === 'asks-reply';
    const look = (now) => (states.includes(now.state) || asksReply(now)) && now;
    const reached = await this.watch(job, look, `be ${states.join(' or ')}`);
    if (states.includes(reached.state)) return reached;
    await this.api.call('decisions.answer', { id: reached.decisions[0].id, options: ['done'] });
    return this.reach(job, ...states);
  }

  decision(job, kind = 'permission') {
    const find = ({ state, decisions }) =>
      (kind === 'failed' || !ENDED.includes(state)) && decisions.find((one) => one.kind === kind);
    return this.watch(job, find, `have a ${kind} decision`);
  }

  private watch(job, look, what) {
    return eventually(async () => {
      const now = await this.api.call('jobs.get', { id: job.id });
      if (!look(now) && ENDED.includes(now.state)) throw new Error(`The job is ${now.state}: ${now.reason}`);
      return look(now);
    }, `job ${job.id} to ${what}`);
  }

  /** What the job's latest agent was started with. */
  async taskOf(job) {
    const run = (await this.api.call('jobs.get', { id: job.id })).runs.findLast(({ engine }) => engine);
    return JSON.parse(await readWhenWritten(join(this.home.runs, run.id, 'spec.json'))).task;
  }

  /** What a runner has written, whether or not a daemon has read it. */
  journalOf(run) {
    return readFileSync(join(this.home.runs, run.id, 'journal.jsonl'), 'utf8');
  }

  /** The end of the journal that was written last. */
  lastWords() {
    const journals = readdirSync(this.home.runs)
      .map((id) => join(this.home.runs, id, 'journal.jsonl'))
      .filter(existsSync);
    const latest = journals.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)[0];
    return latest ? readFileSync(latest, 'utf8').slice(-3000) : 'No run has a journal.';
  }

  async killDaemon() {
    const { pid } = await this.api.call('daemon.status', {});
    await kill(pid);
  }

  async query(text) {
    const sql = connect(this.home, this.env.MUXCREW_DATABASE_URL, { max: 1 });
    return sql.unsafe(text).finally(() => sql.end());
  }

  async close() {
    await this.muxcrew(['down', '--all']);
    for (const folder of [this.root, this.home.sockets]) rmSync(folder, { recursive: true, force: true });
  }
}

/** The first truthy result of `look`. It looks less often as it waits, to leave the processor to what it waits for. */
export async function eventually(look, what = String(look)) {
  for (const start = performance.now(); performance.now() - start < 60_000; ) {
    const found = await look();
    if (found) return found;
    await sleep(Math.min(40 + (performance.now() - start) / 4, 300));
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** Shell words for a process's id. In a sandbox it means something only together with the sandbox's namespace. */
export const OWN_ID = `$$@$(${which.sync('readlink')} /proc/self/ns/pid | tr -dc 0-9)`;

/** It takes an id of this machine's, or what `OWN_ID` gives. */
export function isAlive(id) {
  const [pid, namespace] = String(id).split('@');
  if (!namespace) return processTable.find(Number(pid)) !== undefined;
  const isIt = ({ pid: outer }) =>
    readlinkSync(`/proc/${outer}/ns/pid`).includes(namespace) &&
    new RegExp(`^NSpid:.*\\s${pid}$`, 'm').test(readFileSync(`/proc/${outer}/status`, 'utf8'));
  return processTable.all().some((one) => orUndefined(() => isIt(one)));
}

export async function kill(pid) {
  process.kill(Number(pid), 'SIGKILL');
  await eventually(() => !isAlive(pid));
}

export const readWhenWritten = (file) => eventually(() => existsSync(file) && readFileSync(file, 'utf8').trim(), file);

/** A shell command that waits until a file exists. */
export const shellWaitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
