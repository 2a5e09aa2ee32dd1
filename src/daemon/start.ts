import { timingSafeEqual } from 'node:crypto';
import { chmodSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import type { Logger } from 'pino';
import { type Authenticate, createServer, serveApi } from '../api/server.ts';
import { appDesigner } from '../apps/agents.ts';
import { startAppKeeper } from '../apps/lifecycle.ts';
import { appServer, appWithToken } from '../apps/serve.ts';
import { createKeyedLock } from '../async/keyed-lock.ts';
import { createWorker } from '../async/worker.ts';
import { backupOperations } from '../backup/operations.ts';
import { startBakeoffs } from '../bakeoff/decision.ts';
import { startBaseWatcher } from '../bases/watcher.ts';
import { Bots } from '../bots/supervisor.ts';
import { takeTokens } from '../bots/tokens.ts';
import { startMentions } from '../comments/mentions.ts';
import { mention } from '../comments/reply.ts';
import { HomeConfig } from '../config/home-config.ts';
import type { Context, Service } from '../context.ts';
import { startDirector } from '../crew/director.ts';
import { lead } from '../crew/lead.ts';
import { command, member } from '../crew/member.ts';
import { type Database, openDatabase } from '../db/open.ts';
import { claimDatabase } from '../db/owner.ts';
import { digestOf } from '../digest.ts';
import { startCollector } from '../disk/collector.ts';
import { startLogRotation } from '../disk/logs.ts';
import { mendAfterBoot } from '../disk/power-cut.ts';
import { Probes } from '../engines/probe.ts';
import { Environments } from '../environments/environments.ts';
import { Plugins } from '../extensions/plugins.ts';
import { startPullFollower } from '../github/follow.ts';
import { publish } from '../github/publish.ts';
import { ensurePersonToken } from '../home/create.ts';
import type { Home } from '../home/paths.ts';
import { databaseUrlOf } from '../home/service-environment.ts';
import { startCleanup } from '../jobs/cleanup.ts';
import { jobEffects } from '../jobs/effects.ts';
import { followFoldersInPlace } from '../jobs/environment.ts';
import { gitFamily } from '../jobs/site.ts';
import { failOnFault } from '../jobs/stop.ts';
import { takeover } from '../jobs/takeover.ts';
import { teardown } from '../jobs/teardown.ts';
import { startUploadSweeper } from '../jobs/uploads.ts';
import { startWindowKeeper } from '../jobs/windows.ts';
import { work } from '../jobs/work.ts';
import { MERGE_CHECK } from '../merge/check.ts';
import { startHandIn } from '../merge/hand-in.ts';
import { check, startMergeQueue } from '../merge/queue.ts';
import { Pairing } from '../pairing.ts';
import { Registry } from '../plugins/registry.ts';
import { startPreviewKeeper } from '../previews/keeper.ts';
import { preview } from '../previews/preview.ts';
import { endFamily } from '../process/family.ts';
import { startCapKeeper } from '../queue/cap-keeper.ts';
import { warningEffects } from '../queue/cap-warnings.ts';
import { gates } from '../queue/gates.ts';
import { startRadar } from '../radar/radar.ts';
import { messageOf } from '../refusal.ts';
import { startScheduler } from '../routines/scheduler.ts';
import { manager, watch, withReports } from '../routines/threads.ts';
import { startWorkflowSchedules } from '../routines/workflows.ts';
import { startRuns } from '../runs/service.ts';
import { runWithToken } from '../runs/token.ts';
import { Indexer } from '../search/indexer.ts';
import { startIndexKeeper } from '../search/keeper.ts';
import { engineEffects } from '../spend/engine-state.ts';
import { spendEffects } from '../spend/record.ts';
import { chat } from '../threads/chat.ts';
import { threadPurpose } from '../threads/purpose.ts';
import { research } from '../threads/research.ts';
import { wikiWriter } from '../threads/wiki-writer.ts';
import { TmuxServer } from '../tmux/server.ts';
import { Page } from '../web/listener.ts';
import { startNotices } from '../web/notices.ts';
import { operations } from './operations.ts';
import type { Legacy, Succession } from './succession.ts';

const DATABASE_PATROL_MS = 1000;

interface Daemon extends Service {
  legacy(): Legacy;
}

/** Wires the daemon's parts together. The caller holds the home's lock. */
export async function startDaemon(home: Home, log: Logger, succession: Succession, legacy?: Legacy): Promise<Daemon> {
  const tokens = takeTokens(process.env);
  const config = new HomeConfig(home.config);
  await config.read();
  // A commit that the last daemon began would race with the one that recovery makes.
  await endFamily({ marker: gitFamily({ home }) });
  const markers = new Registry().engines.flatMap((engine) => engine.parentMarkers);
  const environments = new Environments(home, markers, legacy?.environments);
  const [database] = await Promise.all([openDatabase(home, databaseUrlOf(home)), environments.connect()]);
  await claimDatabase(database.store, home, databaseUrlOf(home) !== undefined);
  const asPerson = createPersonCheck(home);
  const context: Context = {
    home,
    log,
    config,
    store: database.store,
    tmux: new TmuxServer(home.tmuxLabel),
    probes: new Probes(),
    gates,
    page: new Page(operations, asPerson),
    pairing: new Pairing(),
    indexer: new Indexer(home),
    plugins: new Plugins(),
    bots: new Bots(tokens),
    environments,
    inWorktree: createKeyedLock(),
  };

  await Promise.all([mendAfterBoot(context), followFoldersInPlace(context)]);

  const server = createServer();
  serveApi(
    server,
    context,
    { ...operations, ...backupOperations, ...succession },
    async (token, surface) =>
      (await asPerson(token, surface)) ??
      (await runWithToken(context.store.db, token)) ??
      appWithToken(context.store.db, token),
  );
  const threads = Object.entries({
    chat,
    research,
    mention,
    watch,
    manager,
    wiki: wikiWriter,
    design: appDesigner,
  }).map(([name, kind]) => [name, threadPurpose(withReports(kind))]);
  const services = [
    context.plugins.start(context),
    startRuns(context, {
      purposes: {
        work,
        plan: work,
        takeover,
        lead,
        member,
        command,
        teardown,
        preview,
        app: appServer,
        check,
        'base-check': check,
        [MERGE_CHECK]: check,
        ...Object.fromEntries(threads),
      },
      effects: [spendEffects, engineEffects, warningEffects(context), jobEffects(context.probes)],
      onFault: failOnFault,
    }),
    startCapKeeper(context),
    startHandIn(context),
    startMergeQueue(context, publish),
    startDirector(context),
    startWorkflowSchedules(context),
    startRadar(context),
    startBaseWatcher(context),
    startBakeoffs(context),
    startPullFollower(context),
    startPreviewKeeper(context),
    startCollector(context),
    startLogRotation(context),
    startCleanup(context),
    startWindowKeeper(context),
    startMentions(context),
    startScheduler(context),
    startUploadSweeper(context),
    startIndexKeeper(context),
    startAppKeeper(context),
    startNotices(context),
    keepAlive(database, log),
  ];
  rmSync(home.apiSocket, { force: true });
  await server.listen({ path: home.apiSocket });
  chmodSync(home.apiSocket, 0o600);
  services.push(context.bots.start(context), context.page.start(context));

  return {
    legacy: () => ({ environments: context.environments.all() }),
    async stop() {
      await server.close();
      await Promise.all(services.map((service) => service.stop()));
      await database.close();
    },
  };
}

function createPersonCheck(home: Home): Authenticate {
  const fingerprint = (token: string) => Buffer.from(digestOf(token));
  let personal = fingerprint(ensurePersonToken(home));
  const name = userInfo().username;
  return async (token, surface) => {
    // The file may have been damaged or replaced since it was read, and the person's commands send what is in it.
    if (!timingSafeEqual(fingerprint(token), personal)) personal = fingerprint(ensurePersonToken(home));
    return timingSafeEqual(fingerprint(token), personal) ? { kind: 'person', name, surface } : undefined;
  };
}

function keepAlive(database: Database, log: Logger): Service {
  const reviver = createWorker(database.revive, (error) =>
    log.error({ error: messageOf(error) }, 'cannot restart Postgres yet'),
  );
  const timer = setInterval(() => reviver.wake(), DATABASE_PATROL_MS);
  return {
    stop() {
      clearInterval(timer);
      return reviver.stop();
    },
  };
}
