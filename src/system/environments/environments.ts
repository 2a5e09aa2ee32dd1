import { knownSecrets, learnSecrets, onNewSecrets } from '../../lib/secrets/known.ts';
import { secretsOfEnvironment } from '../../lib/secrets/values.ts';
import { commonFolder } from '../git/worktree.ts';
import { isInside } from '../home/inside.ts';
import { type Home, resolveLinks } from '../home/paths.ts';
import { type Environment, inheritable, OWN_SECRETS } from '../process/environment.ts';
import { type Keeper, openKeeper } from './keeper.ts';
import { type Login, readLoginShell } from './login-shell.ts';
import { isShared, plainEnvironment, projectAround } from './plain.ts';

/** Work that starts later than this after the last look at a login shell looks again. */
const LOGIN_LIFE_MS = 60_000;
const KEEPER_RESTART_MS = 1000;

/**
 * A job has the environment of the shell that gave it, or else that of a login shell in its project. It may hold keys,
 * so it is only ever in memory: here, and in a keeper process that outlives the daemon.
 */
export class Environments {
  /** For muxcrew's own commands. It has nothing of any project. */
  readonly plain: Environment;
  /** The projects that are edited in place, which may have no `.git` to be found by. */
  readonly foldersInPlace = new Set<string>();
  private readonly byJob: Map<string, Environment>;
  private readonly logins = new Map<string, { at: number; login: Promise<Login> }>();
  private readonly markers: readonly string[];
  private readonly home: Home;
  private keeper: Keeper | undefined;

  /** `markers` are the variables by which agent CLIs tell their children that they run under an agent. */
  constructor(home: Home, markers: readonly string[], inherited: Record<string, Environment> = {}) {
    this.home = home;
    this.markers = markers;
    this.byJob = new Map(Object.entries(inherited));
    this.plain = this.clean(plainEnvironment(home, process.env));
    onNewSecrets((values) => this.keeper?.send({ type: 'secrets', values }));
  }

  /** Takes over what the keeper holds, and has it hold all from now on. One that is killed is started again. */
  async connect(): Promise<void> {
    const keeper = await openKeeper(this.home);
    for (const [id, env] of this.byJob) keeper.send({ type: 'set', id, env });
    for (const [id, env] of Object.entries(keeper.held.environments)) if (!this.byJob.has(id)) this.byJob.set(id, env);
    learnSecrets([...keeper.held.secrets, ...[...this.byJob.values()].flatMap(secretsOfEnvironment)]);
    keeper.send({ type: 'secrets', values: knownSecrets() });
    this.keeper = keeper;
    const again = () => setTimeout(() => this.connect().catch(again), KEEPER_RESTART_MS).unref();
    void keeper.closed.then(again);
  }

  /** For a command that belongs to no project. */
  async ofCaller(sent: Environment | undefined): Promise<Environment> {
    return sent ? this.clean(sent) : (await this.login(this.plain.HOME ?? '/')).env;
  }

  /** For work in a project's folder. */
  async in(folder: string, sent?: Environment): Promise<Environment> {
    return this.accept(folder, sent) ?? (await this.login(folder)).env;
  }

  /** For a job that starts no run just now, so an earlier look at the login shell will do. */
  async of(jobId: string, folder: string): Promise<Environment> {
    return this.byJob.get(jobId) ?? (await (this.logins.get(folder)?.login ?? this.login(folder))).env;
  }

  /** The environment that a shell has given a job. */
  given(jobId: string): Environment | undefined {
    return this.byJob.get(jobId);
  }

  /** Gives it to the job, unless it comes from a shell in another project than `folder`. */
  remember(jobId: string, folder: string, sent: Environment | undefined): void {
    const env = this.accept(folder, sent);
    if (!env) return;
    this.byJob.set(jobId, env);
    this.keeper?.send({ type: 'set', id: jobId, env });
  }

  forget(jobId: string): void {
    if (this.byJob.delete(jobId)) this.keeper?.send({ type: 'delete', id: jobId });
  }

  all(): Record<string, Environment> {
    return Object.fromEntries(this.byJob);
  }

  login(folder: string): Promise<Login> {
    if (isShared(this.plain)) return Promise.resolve({ env: this.plain, warnings: [] });
    const known = this.logins.get(folder);
    if (known && Date.now() - known.at < LOGIN_LIFE_MS) return known.login;
    const login = readLoginShell(this.plain, folder).then((found) => ({ ...found, env: this.clean(found.env) }));
    this.logins.set(folder, { at: Date.now(), login });
    return login;
  }

  /** What a job of the project in `folder` may take from a caller. */
  accept(folder: string, sent: Environment | undefined): Environment | undefined {
    return sent && (!sent.PWD || this.isShellOf(folder, resolveLinks(sent.PWD), sent)) ? this.clean(sent) : undefined;
  }

  /** Whether a shell at `place` is in that project, or in none. The innermost project counts. */
  private isShellOf(folder: string, place: string, sent: Environment): boolean {
    const checkout = projectAround(place, sent);
    const around = [checkout ?? [], [...this.foldersInPlace].filter((one) => isInside(place, one))].flat();
    const [from] = around.sort((a, b) => b.length - a.length);
    if (from === undefined || from === folder) return true;
    if (from !== checkout) return false;
    // A worktree's shell is its project's, and so is a submodule's, or that of the repository which holds the folder.
    const repositoryOf = (path: string) => resolveLinks(commonFolder(path));
    const own = projectAround(folder, sent);
    return own !== undefined && isInside(repositoryOf(from), repositoryOf(own));
  }

  private clean(source: Environment): Environment {
    const env = inheritable(source, [...this.markers, ...OWN_SECRETS, 'MUXCREW_STARTED_IN']);
    learnSecrets(secretsOfEnvironment(env));
    return env;
  }
}
