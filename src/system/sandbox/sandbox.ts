// One sandbox, from its start to its end: its network, its git views and the ways into it.

import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { orUndefined } from '../../lib/or-undefined.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { platform } from '../platform/platform.ts';
import type { Environment } from '../process/environment.ts';
import { signsOf } from './advice.ts';
import { startMasked } from './bubblewrap.ts';
import { linkingScript, withCaches } from './caches.ts';
import { SandboxFolder } from './folder.ts';
import { guardGit, openView, placesOfGit, scriptInside } from './git/connect.ts';
import { OUTSIDE_CONFIG } from './git/untrusted.ts';
import { type GitView, viewIn } from './git/view.ts';
import { type AskAboutHost, Network } from './network.ts';
import { placesOf } from './places.ts';
import { Ports } from './ports.ts';
import { findProgram, requireProgram, withoutWritablePaths } from './programs.ts';
import { registryLogins } from './registries.ts';
import { runForOutput } from './run-script.ts';
import * as scripts from './scripts.ts';
import { type Container, type Place, rootsOf, type SandboxSpec, worktreesIn } from './spec.ts';
import { startContainer } from './start.ts';

const OUTSIDE_PORT = 31_874;
const HAS_MOUNTS = platform.sandbox === 'bubblewrap';

export interface SandboxOptions {
  /** A private folder, which is deleted at the end. */
  folder: string;
  /** The person's environment. */
  env: Environment;
  askAboutHost: AskAboutHost;
  /** Takes a connection from a command that asks to run something outside. */
  onOutsideRequest?(socket: Socket): void;
  /** Shell code by which a waiting command makes this process look at `isWanted`. */
  wake?: string;
  /** More places, for this run's own files. */
  places?: Place[];
  /** What the agent CLI is shown in the place of some files. Commands see the real ones. */
  masks?: Place[];
}

/** It starts when it is first needed. Its ways in can be handed out before that, and a command that takes one waits. */
export class Sandbox {
  readonly places: Place[];
  /** Commands see it as /tmp, and under this name too. */
  readonly temporary: string;
  /** The environment for whatever runs outside. */
  readonly outsideEnv: Environment;
  private readonly spec: SandboxSpec;
  private readonly options: SandboxOptions;
  private readonly folder: SandboxFolder;
  private readonly signs: string[];
  /** Resolves when git outside is safe from the worktree's files. */
  private readonly guarded: Promise<unknown>;
  private starting: Promise<void> | undefined;
  private container: Container | undefined;
  private masked: Awaited<ReturnType<typeof startMasked>> | undefined;
  private ports: Ports | undefined;
  private network: Network | undefined;
  /** By the root of their worktree. */
  private readonly views = new Map<string, GitView>();

  constructor(spec: SandboxSpec, options: SandboxOptions) {
    this.spec = spec;
    this.options = options;
    this.temporary = join(options.folder, 'tmp');
    this.outsideEnv = withoutWritablePaths(options.env, [...rootsOf(spec), ...(spec.cache ? [spec.cache] : [])]);
    this.folder = new SandboxFolder(options.folder, this.outsideEnv);
    for (const folder of [this.temporary, this.folder.shared('bin'), spec.cache ?? []].flat())
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    const own: Place[] = [
      { path: this.folder.shared(), access: 'read' },
      ...worktreesIn(spec).flatMap((one, at) => placesOfGit(one, this.folder.shared(`git-link-${at}`))),
      ...(options.places ?? []),
    ];
    this.places = placesOf(spec, options.env, this.temporary, own);
    this.signs = signsOf(spec, this.places, this.temporary);
    this.folder.writeExplaining(this.signs);
    const logins = spec.cache && registryLogins(options.env);
    if (logins) writeFileSync(this.folder.shared('netrc'), logins, { mode: 0o600 });
    this.guarded = Promise.all(worktreesIn(spec).map((one) => guardGit(one, this.places, this.outsideEnv)));
    // Whoever needs it awaits it, and gets the failure then.
    this.guarded.catch(() => {});
  }

  /** Starts it. */
  get ready(): Promise<void> {
    this.starting ??= this.start().catch((error) => {
      // The commands that wait for it must fail too.
      orUndefined(() => this.folder.writeScript(this.folder.own('enter'), 'exit 126'));
      throw new Error(`The sandbox could not start: ${messageOf(error)}`);
    });
    return this.starting;
  }

  /** Whether a command waits for it, or an earlier sandbox may have left work in the view. */
  get isWanted(): boolean {
    const hasView = worktreesIn(this.spec).some(({ git }) => git && existsSync(join(viewIn(git.gitFolder), 'HEAD')));
    return hasView || existsSync(this.folder.own('wanted'));
  }

  /** A worktree's environment as commands get it. */
  environmentFrom(env: Environment): Environment {
    const { cache } = this.spec;
    const netrc = existsSync(this.folder.shared('netrc')) ? { NETRC: this.folder.shared('netrc') } : undefined;
    return {
      ...(cache ? withCaches(env, cache, ...rootsOf(this.spec)) : env),
      ...netrc,
      TMPDIR: HAS_MOUNTS ? '/tmp' : this.temporary,
    };
  }

  /** The environment for a process outside, so that the commands which it sends inside get `inside`. */
  carrying(inside: Environment): Environment {
    return { ...this.outsideEnv, [scripts.INSIDE_VARIABLE]: scripts.environmentChange(this.outsideEnv, inside) };
  }

  /**
   * Writes a program that runs `argv` inside, followed by its own arguments, and gives its path. `before` is shell code
   * that runs outside first.
   */
  writeEntrance(name: string, argv: string[], { before = '', explains = true } = {}): string {
    const [file, enter] = [this.folder.own('entrances', name), shellWord(this.folder.own('enter'))];
    const explain = explains ? [this.folder.bash, this.folder.shared('explain')] : [];
    const lines = [
      before,
      `[ -e ${enter} ] || { : >> ${shellWord(this.folder.own('wanted'))}; ${this.options.wake ?? ':'}; }`,
      `until [ -e ${enter} ]; do ${shellWord(requireProgram('sleep', this.outsideEnv))} 0.01; done`,
      `. ${enter} ${scripts.words([...explain, ...argv])} "$@"`,
    ];
    this.folder.writeScript(file, lines.join('\n'));
    return file;
  }

  /** Writes a `git` for a program outside. In a worktree it runs inside, once a command may have left something there. */
  writeGitEntrance(): string {
    const real = shellWord(findProgram('git', this.outsideEnv) ?? '/usr/bin/git');
    const isUntouched = this.isWanted ? 'false' : `[ ! -e ${shellWord(this.folder.own('enter'))} ]`;
    const cases = worktreesIn(this.spec).map(({ root, git }) => {
      const guard = git ? `-c include.path=${shellWord(join(git.gitFolder, OUTSIDE_CONFIG))}` : '';
      return `${shellWord(root)}/*) if ${isUntouched}; then exec ${real} ${guard} "$@"; fi ;;`;
    });
    const before = ['case "$PWD/" in', ...cases, `*) exec ${real} "$@" ;;`, 'esac'].join('\n');
    return this.writeEntrance('cli/git', ['git'], { before, explains: false });
  }

  /** The command line that runs `argv` inside, in the current folder. */
  command(argv: string[]): [string, ...string[]] {
    return [this.folder.bash, this.folder.own('enter'), ...argv];
  }

  /** What goes before the agent CLI's own command line. */
  async maskedCommand(cwd: string): Promise<string[]> {
    if (this.options.masks?.length) await this.ready;
    return this.masked?.enter(cwd) ?? [];
  }

  /** Makes the services that listen on this machine by now reachable, each after a decision. */
  async offerServices(): Promise<void> {
    await this.ready;
    if (this.ports) await this.network?.offerServices(this.ports);
  }

  async syncGit(isLast = false): Promise<void> {
    await this.guarded;
    await this.starting;
    await this.syncViews(rootsOf(this.spec), isLast);
  }

  /** Gives the repository of the worktree `root` those of these branches and tags that only its view has. */
  async shareRefs(names: string[], root = this.spec.root): Promise<void> {
    await this.views.get(root)?.share(names);
  }

  /** The port on this machine by which a port inside is reached. */
  async reach(port: number): Promise<number> {
    await this.ready;
    return (this.ports as Ports).reach(port);
  }

  /** Sends calls of a program that begin with one of `starts` outside. With none, it stays inside again. */
  divert(program: string, starts: string[][]): void {
    const file = this.folder.shared('bin', program);
    if (starts.length > 0)
      this.folder.writeScript(file, scripts.divertingScript(program, starts, this.usualCall(program)));
    else if (program === 'git') this.writeGitCommand();
    else rmSync(file, { force: true });
  }

  /** The hosts that were refused so far, a line each. */
  refusals(): string {
    return readFileSync(this.folder.shared('refusals'), 'utf8');
  }

  showsItWasStopped(output: string): boolean {
    return this.signs.some((sign) => output.includes(sign));
  }

  /** Takes in what commands have done with git, and ends every process inside. */
  async close(): Promise<void> {
    try {
      await this.guarded;
      const returning = worktreesIn(this.spec).flatMap(({ root, git }) => (git?.leftRef ? root : []));
      await this.starting?.then(
        () => this.syncViews(returning, true),
        () => {},
      );
    } finally {
      this.ports?.close();
      await this.container?.close();
      await this.masked?.close();
      await this.folder.remove();
    }
  }

  private async start(): Promise<void> {
    const { spec, options, outsideEnv: env } = this;
    if (options.masks?.length) this.masked = await startMasked(options.masks, env);
    const mayReach = (port: number) => spec.hosts.includes(`localhost:${port}`);
    const container = await startContainer(this.places, env, {
      folder: options.folder,
      mayReach,
      parent: this.masked?.asParent,
    });
    this.container = container;
    this.ports = new Ports(container.pid, container.pid ? requireProgram('nsenter', env) : '', options.folder);
    const [proxyPort] = await Promise.all([
      this.startNetwork(this.ports),
      this.startGit(container),
      this.linkCaches(container),
    ]);
    writeFileSync(this.folder.shared('arrive'), scripts.arrivalScript(this.folder.shared('bin'), proxyPort));
    const enter = scripts.words([...container.enter, this.folder.bash, this.folder.shared('arrive')]);
    this.folder.writeScript(this.folder.own('enter'), `exec ${enter} "$PWD" "$@"`);
  }

  private async startNetwork(ports: Ports): Promise<number | undefined> {
    const { spec, options, outsideEnv: env } = this;
    const onRefusal = (text: string) => appendFileSync(this.folder.shared('refusals'), `${text}\n`);
    this.network = spec.cache ? new Network(spec, env, options.askAboutHost, onRefusal) : undefined;
    const [proxyPort, outsidePort] = await Promise.all([
      this.network?.startProxy(ports),
      options.onOutsideRequest && ports.serve(OUTSIDE_PORT, options.onOutsideRequest),
      this.network?.offerServices(ports),
    ]);
    this.folder.writeScript(
      this.folder.shared('bin', scripts.OUTSIDE_COMMAND),
      scripts.outsideScript(outsidePort, requireProgram('cat', env)),
    );
    if (spec.sharesPorts) ports.shareServers();
    return proxyPort;
  }

  private async linkCaches(container: Container): Promise<void> {
    const script = this.spec.cache && linkingScript(this.options.env, this.spec.cache);
    if (script) await runForOutput(scriptInside(this.spec, container, `${script}\nexit 0`), '/', this.outsideEnv);
  }

  private async startGit(container: Container): Promise<void> {
    await this.guarded;
    for (const worktree of worktreesIn(this.spec)) {
      const view = openView(worktree, container, this.outsideEnv);
      if (view) this.views.set(worktree.root, view);
    }
    this.writeGitCommand();
    await this.syncViews(rootsOf(this.spec), false);
  }

  /** One that fails does not cut the others short. */
  private async syncViews(roots: string[], isLast: boolean): Promise<void> {
    const syncs = roots.map((root) => this.views.get(root)?.sync(isLast));
    await Promise.allSettled(syncs);
    await Promise.all(syncs);
  }

  /** Shell code that goes before a call of the program itself. Without mounts, only this leads git to the view. */
  private usualCall(program: string): string {
    if (program !== 'git' || HAS_MOUNTS) return '';
    return worktreesIn(this.spec)
      .flatMap(({ root, git }) => (git ? scripts.gitViewScript(root, viewIn(git.gitFolder)) : []))
      .join('\n');
  }

  private writeGitCommand(): void {
    const before = this.usualCall('git');
    if (before) this.folder.writeScript(this.folder.shared('bin', 'git'), scripts.divertingScript('git', [], before));
    else rmSync(this.folder.shared('bin', 'git'), { force: true });
  }
}
