import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { stringify } from 'smol-toml';
import type { PluginEngine } from '../../engines/plugin-api/api.ts';
import type { Offer, PluginRef } from '../../engines/plugin-api/protocol.ts';
import { describeFault, PluginThread } from '../../engines/plugin-api/thread.ts';
import { digestOf } from '../../lib/digest.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { replaceFile } from '../../system/home/durable.ts';
import type { Context } from '../context.ts';
import { trustInContent } from '../projects/settings.ts';
import type { Project } from '../projects/tables.ts';
import { askAboutContent } from '../projects/trust.ts';
import { askToConfirm, withdrawQuestions } from './confirm.ts';
import { keepCopy, type PluginFiles, readContent, textOf } from './files.ts';

export const PLUGIN_STATES = ['on', 'untrusted', 'off', 'failed'] as const;

/** One version of one plugin, in the daemon. */
export class Instance {
  readonly found: PluginFiles;
  /** The repository that it came with. */
  readonly project: Project | undefined;
  readonly settings: Record<string, unknown>;
  state: (typeof PLUGIN_STATES)[number] = 'off';
  fault: string | undefined;
  digest = '';
  offer: Offer | undefined;
  ref: PluginRef | undefined;
  source = '';
  private readonly context: Context;
  private earlierHooks: string[] = [];
  private thread: PluginThread | undefined;

  constructor(context: Context, found: PluginFiles, project: Project | undefined, settings: Record<string, unknown>) {
    this.context = context;
    this.found = found;
    this.project = project;
    this.settings = settings;
  }

  get name(): string {
    return this.found.name;
  }

  /** Where its loaders' agents and skills are written. */
  get libraryFolder(): string {
    return join(this.context.home.pluginCopies, `shelves-${digestOf(this.found.path).slice(0, 16)}`);
  }

  /** A plugin that fails to load is judged by its source and its last version, so that a typo removes no guard. */
  hasHook(hook: string): boolean {
    if (this.offer || this.state !== 'failed') return this.offer?.hooks.includes(hook) ?? false;
    return this.earlierHooks.includes(hook) || this.source.includes(hook) || (this.source === '' && !this.project);
  }

  /** `takenIds` are those of the engines that there are already. */
  async load(takenIds: string[], earlier?: Instance): Promise<void> {
    this.earlierHooks = earlier?.offer?.hooks ?? earlier?.earlierHooks ?? [];
    const { context, found, project, settings } = this;
    if (settings.enabled === false) return;
    try {
      const content = readContent(found, project?.path);
      [this.source, this.digest] = [textOf(content), digestOf(['plugin', found.name, content])];
      if (project && !(await this.isTrusted(project))) return;
      const { home } = context;
      const data = join(home.pluginData, project ? `${found.name}-${project.id}` : found.name);
      this.ref = {
        name: found.name,
        entry: keepCopy(home.pluginCopies, found, content),
        home: home.root,
        project: project?.path ?? null,
        settings,
        data,
      };
      const env = await (project ? context.environments.in(project.path) : context.environments.ofCaller(undefined));
      this.state = 'on';
      this.thread = new PluginThread(this.ref, env, {
        confirm: (question, details) => askToConfirm(context, found, question, details),
        notify: (text) => this.notify(text),
        onFault: (fault) => this.switchOff(fault),
      });
      this.offer = await this.thread.call<Offer>([]);
      const twin = this.offer.engines.find(({ id }) => takenIds.includes(id));
      if (twin) throw new Error(`there is an engine ${twin.id} already`);
      await this.writeOfferedFiles(this.offer);
    } catch (error) {
      this.switchOff(messageOf(error));
    }
  }

  call<Result>(path: (string | number)[], args?: unknown[], project?: string): Promise<Result> {
    return this.state === 'on' && this.thread
      ? this.thread.call(path, args, project)
      : Promise.reject(new Refusal('unavailable', describeFault(this.name, this.fault ?? this.state)));
  }

  /** The daemon only asks an engine about its CLI. A runner loads the plugin itself to drive it. */
  get engines(): PluginEngine[] {
    return (this.offer?.engines ?? []).map(({ methods, ...engine }, index) => {
      const calls = methods.map((name) => [
        name,
        ({ env }: { env: object }, ...rest: unknown[]) => this.call(['engines', index, name], [env, ...rest]),
      ]);
      return { ...engine, ...Object.fromEntries(calls) };
    });
  }

  switchOff(fault: string): void {
    if (this.state === 'failed') return;
    [this.state, this.fault] = ['failed', fault];
    this.thread?.stop(describeFault(this.name, fault));
    this.context.log.warn({ plugin: this.name }, fault);
    this.notify(describeFault(this.name, fault));
    withdrawQuestions(this.context, this.found.path).catch(() => {});
  }

  async stop(): Promise<void> {
    this.thread?.stop();
    if (this.thread) await withdrawQuestions(this.context, this.found.path);
  }

  private async isTrusted({ id }: Project): Promise<boolean> {
    const { digest, source: body, found, context } = this;
    this.state = 'untrusted';
    const isTrusted = await trustInContent(context.store.db, id, digest);
    const title = `Trust the plugin ${found.path}? It runs as you, with no guard.`;
    if (isTrusted === undefined)
      await context.store.transact((tx) => askAboutContent(tx, id, null, { digest, title, body }));
    return isTrusted === true;
  }

  private async writeOfferedFiles({ themes, libraryKinds, hasSetup }: Offer): Promise<void> {
    const { home } = this.context;
    for (const [name, theme] of Object.entries(themes)) {
      mkdirSync(home.themes, { recursive: true });
      replaceFile(join(home.themes, `${name}.toml`), stringify(theme));
    }
    rmSync(this.libraryFolder, { recursive: true, force: true });
    for (const kind of libraryKinds)
      for (const { name, text } of await this.call<{ name: string; text: string }[]>(['loaders', kind])) {
        const file = `${basename(name).replace(/^\.+/, '')}${kind === 'skills' ? '/SKILL' : ''}.md`;
        const path = join(this.libraryFolder, kind, file);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text);
      }
    // It may wait for a person, and the rest of the plugin works meanwhile.
    if (hasSetup) this.call(['setup']).catch(() => {});
  }

  private notify(text: string): void {
    const event = { type: 'plugin.notice', name: this.name, text: text.slice(0, 2000) };
    this.context.store
      .transact(async (tx) => tx.emit({ jobId: null }, event))
      .catch((error) => this.context.log.warn({ error: messageOf(error) }, event.text));
  }
}
