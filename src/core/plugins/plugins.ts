import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eq } from 'drizzle-orm';
import { enginesOfConfig, Registry } from '../../engines/plugin-api/registry.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { EventRow } from '../../system/db/store.ts';
import type { Context, Stoppable } from '../context.ts';
import { voidDecisions } from '../decisions/lifecycle.ts';
import { type Project, projects, trust } from '../projects/tables.ts';
import { about } from '../projects/trust.ts';
import { withdrawQuestions } from './confirm.ts';
import { findPlugins } from './files.ts';
import { Instance } from './instance.ts';
import { passEventsOn } from './pass-events.ts';

const POLL_MS = 5000;
const FOLDER = '.muxcrew/plugins';

/** The plugins that the daemon has loaded. Each use first looks whether their files have changed. */
export class Plugins {
  private readonly loaded = new Map<string, { mark: string; instance: Instance }>();
  private readonly inTurn = createKeyedLock();

  get all(): Instance[] {
    return [...this.loaded.values()].map(({ instance }) => instance);
  }

  /** The home's, and those that came with this project. */
  of(project: Pick<Project, 'path'> | undefined): Instance[] {
    return this.all.filter((one) => !one.project || one.project.path === project?.path);
  }

  working(project: Pick<Project, 'path'> | undefined): Instance[] {
    return this.of(project).filter(({ state, offer }) => state === 'on' && offer);
  }

  /** Engines and prices hold for all projects, wherever their plugin is from. */
  async registry(context: Context): Promise<Registry> {
    await this.sync(context);
    return this.registryNow(context);
  }

  async sync(
    context: Context,
    project?: Project,
    afresh: (instance: Instance) => boolean = () => false,
  ): Promise<Instance[]> {
    await this.follow(context, undefined, afresh);
    if (project) await this.follow(context, project, afresh);
    return this.of(project);
  }

  start(context: Context): Stoppable {
    const { store, log } = context;
    const reloader = createWorker(
      async (isFirst: boolean) => {
        if (isFirst) await withdrawQuestions(context);
        const known = isFirst
          ? await store.db.select().from(projects)
          : this.all.flatMap(({ project }) => project ?? []);
        await this.sync(context);
        for (const project of new Map(known.map((one) => [one.id, one])).values()) await this.follow(context, project);
      },
      (error) => log.error({ error: messageOf(error) }, 'plugins: will try again'),
    );
    const timer = setInterval(() => reloader.wake(false), POLL_MS);
    const unlisten = store.listen((events) => {
      if (events.some(({ type }) => type === 'decision.answered' || type === 'config.changed')) reloader.wake(false);
      for (const event of events) if (event.type === 'plugin.failed') this.onRunnerFault(event);
    });
    const events = passEventsOn(context, this);
    reloader.wake(true);
    return {
      stop: async () => {
        clearInterval(timer);
        unlisten();
        await Promise.all([reloader.stop(), events.stop()]);
        await Promise.all(this.all.map((instance) => instance.stop()));
      },
    };
  }

  private async registryNow({ config }: Context, without?: Instance): Promise<Registry> {
    const working = this.all.filter((one) => one.state === 'on' && one !== without);
    return new Registry(
      enginesOfConfig((await config.current()).engines),
      ...working.map(({ engines, offer }) => ({ engines, prices: offer?.prices })),
    );
  }

  private onRunnerFault({ json }: EventRow): void {
    const { entry, fault } = JSON.parse(json);
    this.all.find(({ ref }) => ref?.entry === entry)?.switchOff(fault);
  }

  private async follow(
    context: Context,
    project: Project | undefined,
    afresh?: (instance: Instance) => boolean,
  ): Promise<void> {
    const folder = project ? join(project.path, FOLDER) : context.home.plugins;
    const own = () => [...this.loaded].filter(([, { instance }]) => instance.project?.id === project?.id);
    if ((project && folder === context.home.plugins) || (!existsSync(folder) && own().length === 0)) return;
    await this.inTurn(folder, async () => {
      const { store, config } = context;
      const [found, { plugins: settings }] = [findPlugins(folder, project?.path), await config.current()];
      const trusted = project ? await store.db.select().from(trust).where(eq(trust.projectId, project.id)) : [];
      const markOf = ({ found: { name, path }, digest }: Instance) =>
        JSON.stringify([
          found.find((one) => one.path === path)?.stamp,
          settings?.[name],
          trusted.find((row) => row.digest === digest)?.isTrusted,
        ]);

      const stale = own().filter(([, { mark, instance }]) => mark !== markOf(instance) || afresh?.(instance));
      const due = found.filter(({ path }) => !this.loaded.has(path) || stale.some(([key]) => key === path));
      for (const [, { instance }] of stale) await instance.stop();
      for (const [path] of stale) if (found.every((one) => one.path !== path)) this.loaded.delete(path);
      // The old version stays listed until the new one takes its place, so that no guard is missing meanwhile.
      for (const one of due) {
        const earlier = this.loaded.get(one.path)?.instance;
        const instance = new Instance(context, one, project, settings?.[one.name] ?? {});
        const takenIds = (await this.registryNow(context, earlier)).engines.map(({ id }) => id);
        await instance.load(takenIds, earlier);
        this.loaded.set(one.path, { mark: markOf(instance), instance });
        for (const { id } of instance.engines) context.clis.forget(id);
      }
      if (stale.length + due.length === 0) return;
      await store.transact(async (tx) => {
        for (const [path, { instance }] of stale)
          if (this.loaded.get(path)?.instance.digest !== instance.digest)
            await voidDecisions(tx, about(`${project?.id} ${instance.digest}`), 'the plugin has changed');
        tx.emit({ jobId: null }, { type: 'plugin.changed' });
      });
    });
  }
}
