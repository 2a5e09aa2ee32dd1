import { timingSafeEqual } from 'node:crypto';
import { chmodSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import type { Logger } from 'pino';
import { appDesigner } from '../apps/agents.ts';
import { startAppSync } from '../apps/lifecycle.ts';
import { appServer, appWithToken } from '../apps/serve.ts';
import { startMentions } from '../automation/comments/mentions.ts';
import { mention } from '../automation/comments/reply.ts';
import { startCrews } from '../automation/members/advance.ts';
import { lead } from '../automation/members/lead.ts';
import { command, member } from '../automation/members/member.ts';
import { rewindCrew } from '../automation/members/rewind.ts';
import { snapshotEffects } from '../automation/members/snapshots.ts';
import { startRoutineCards } from '../automation/routines/decision.ts';
import { startScheduler } from '../automation/routines/scheduler.ts';
import { manager, watch, withReports } from '../automation/routines/threads.ts';
import { startWorkflowSchedules } from '../automation/routines/workflows.ts';
import { chat } from '../automation/threads/chat.ts';
import { threadPurpose } from '../automation/threads/purpose.ts';
import { research } from '../automation/threads/research.ts';
import { wikiWriter } from '../automation/threads/wiki-writer.ts';
import { type Authenticate, createServer, serveApi } from '../core/api/server.ts';
import { HomeConfig } from '../core/config/home-config.ts';
import type { Stoppable } from '../core/context.ts';
import { Hosts } from '../core/hosts/hosts.ts';
import { Pairing } from '../core/pairing.ts';
import { Plugins } from '../core/plugins/plugins.ts';
import { startRuns } from '../core/runs/service.ts';
import { runWithToken } from '../core/runs/token.ts';
import { engineEffects } from '../core/spend/engine-state.ts';
import { spendEffects } from '../core/spend/record.ts';
import { Registry } from '../engines/plugin-api/registry.ts';
import { Indexer, type SearchContext } from '../knowledge/search/indexer.ts';
import { startIndexRefresher } from '../knowledge/search/refresher.ts';
import { createKeyedLock } from '../lib/async/keyed-lock.ts';
import { createWorker } from '../lib/async/worker.ts';
import { digestOf } from '../lib/digest.ts';
import { messageOf } from '../lib/refusal.ts';
import { type Database, openDatabase } from '../system/db/open.ts';
import { claimDatabase } from '../system/db/owner.ts';
import { Environments } from '../system/environments/environments.ts';
import { ensurePersonToken } from '../system/home/create.ts';
import type { Home } from '../system/home/paths.ts';
import { databaseUrlOf } from '../system/home/service-environment.ts';
import { endFamily } from '../system/process/family.ts';
import { startBakeoffs } from '../work/bakeoff/decision.ts';
import { startBaseWatcher } from '../work/bases/watcher.ts';
import { takeover } from '../work/conversations/takeover.ts';
import { startTmuxUpdates } from '../work/conversations/tmux-updates.ts';
import { work } from '../work/conversations/work.ts';
import { startPullFollower } from '../work/github/follow.ts';
import { publish } from '../work/github/publish.ts';
import type { RewindContext } from '../work/history/crews.ts';
import { finishRewinds } from '../work/history/rewind.ts';
import { placement } from '../work/hosts/placement.ts';
import { startHosts } from '../work/hosts/service.ts';
import { startJobCards } from '../work/inbox/service.ts';
import { jobEffects } from '../work/jobs/effects.ts';
import { gitFamily } from '../work/jobs/site.ts';
import { failOnFault } from '../work/jobs/stop.ts';
import { startBudgetUpdates } from '../work/limits/budget-updates.ts';
import { warningEffects } from '../work/limits/cap-warnings.ts';
import { gates } from '../work/limits/gates.ts';
import { MERGE_CHECK } from '../work/merge/check.ts';
import { startHandIn } from '../work/merge/hand-in.ts';
import { check, startMergeQueue } from '../work/merge/queue.ts';
import { startRadar } from '../work/radar/radar.ts';
import { startReadyWorktrees } from '../work/ready/service.ts';
import { shellOperations } from '../work/review/shell-operations.ts';
import { startPreviewMonitor } from '../work/services/monitor.ts';
import { preview } from '../work/services/preview.ts';
import { startRestacking } from '../work/starting/restack.ts';
import { startUploadSweeper } from '../work/tasks/uploads.ts';
import { startCleanup, startLateCleanup } from '../work/workspaces/cleanup.ts';
import { followFoldersInPlace } from '../work/workspaces/environment.ts';
import { teardown } from '../work/workspaces/teardown.ts';
import { backupOperations } from './backup/operations.ts';
import { type BotContext, Bots } from './bot-supervisor/supervisor.ts';
import { takeTokens } from './bot-supervisor/tokens.ts';
import { startCollector } from './disk/collector.ts';
import { startLogRotation } from './disk/logs.ts';
import { repairAfterBoot } from './disk/power-cut.ts';
import { startNotices } from './notices/sender.ts';
import { operations } from './operations.ts';
import type { Handover, Succession } from './succession.ts';
import { Page, type WebContext } from './web/listener.ts';

const DATABASE_POLL_MS = 1000;

interface Daemon extends Stoppable {
  handover(): Handover;
}

/** Wires the daemon's parts together. The caller holds the home's lock. */
export async function startDaemon(
  home: Home,
  log: Logger,
  succession: Succession,
  handover?: Handover,
): Promise<Daemon> {
  const tokens = takeTokens(process.env);
  const config = new HomeConfig(home.config);
  await config.read();
  // A commit that the last daemon began would race with the one that recovery makes.
  await endFamily({ marker: gitFamily({ home }) });
  const markers = new Registry().engines.flatMap((engine) => engine.parentMarkers);
  const environments = new Environments(home, markers, handover?.environments);
  const [database] = await Promise.all([openDatabase(home, databaseUrlOf(home)), environments.connect()]);
  await claimDatabase(database.store, home, databaseUrlOf(home) !== undefined);
  const hosts = new Hosts({ home, log, config, environments, store: database.store });
  const asPerson = createPersonCheck(home);
  const context: SearchContext & WebContext & BotContext & RewindContext = {
    home,
    log,
    config,
    store: database.store,
    hosts,
    clis: hosts.local.clis,
    gates,
    rewindCrew,
    page: new Page(async () => (await import('./web/server.ts')).createWebServer(context, operations, asPerson)),
    pairing: new Pairing(),
    indexer: new Indexer(home),
    plugins: new Plugins(),
    bots: new Bots(tokens),
    environments,
    inWorktree: createKeyedLock(),
    ready: new Map(),
  };

  await Promise.all([repairAfterBoot(context), followFoldersInPlace(context), hosts.reload()]);
  await finishRewinds(context);

  const server = createServer();
  const authenticate: Authenticate = async (token, surface) =>
    (await asPerson(token, surface)) ??
    (await runWithToken(context.store.db, token)) ??
    appWithToken(context.store.db, token);
  serveApi(server, context, { ...operations, ...backupOperations, ...shellOperations, ...succession }, authenticate);
  const threadRoles = { chat, research, mention, watch, manager, wiki: wikiWriter, design: appDesigner };
  const threads = Object.entries(threadRoles).map(([name, kind]) => [name, threadPurpose(withReports(kind))]);
  const services = [
    context.plugins.start(context),
    startHosts(context),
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
      effects: [spendEffects, snapshotEffects, engineEffects, warningEffects(context), jobEffects(hosts)],
      placement: placement(context),
      onFault: failOnFault,
    }),
    startBudgetUpdates(context),
    startHandIn(context),
    startJobCards(context),
    startMergeQueue(context, publish),
    startRestacking(context),
    startCrews(context),
    startWorkflowSchedules(context),
    startRadar(context),
    startBaseWatcher(context),
    startReadyWorktrees(context),
    startBakeoffs(context),
    startPullFollower(context),
    startPreviewMonitor(context),
    startCollector(context),
    startLogRotation(context),
    startCleanup(context),
    startLateCleanup(context),
    startTmuxUpdates(context),
    startMentions(context),
    startScheduler(context),
    startRoutineCards(context),
    startUploadSweeper(context),
    startIndexRefresher(context),
    startAppSync(context),
    startNotices(context),
    keepAlive(database, log),
  ];
  rmSync(home.apiSocket, { force: true });
  await server.listen({ path: home.apiSocket });
  chmodSync(home.apiSocket, 0o600);
  services.push(context.bots.start(context), context.page.start(context));

  return {
    handover: () => ({ environments: context.environments.all() }),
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

function keepAlive(database: Database, log: Logger): Stoppable {
  const reviver = createWorker(database.revive, (error) =>
    log.error({ error: messageOf(error) }, 'cannot restart Postgres yet'),
  );
  const timer = setInterval(() => reviver.wake(), DATABASE_POLL_MS);
  return {
    stop() {
      clearInterval(timer);
      return reviver.stop();
    },
  };
}
