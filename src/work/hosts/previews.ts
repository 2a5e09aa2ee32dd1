// A preview on a host serves on its job's port there. The preview's own port, on this machine, leads to that.
import { createServer, type Server, type Socket } from 'node:net';
import { and, eq, isNotNull } from 'drizzle-orm';
import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { isLive } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { messageOf } from '../../lib/refusal.ts';
import { getJob } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { stopService } from '../services/start.ts';
import { services } from '../services/tables.ts';
import { workspaces } from '../workspaces/tables.ts';
import { syncJob } from './copies.ts';

/** Forwards their ports, and sends them what an undo or a drop has changed. */
export function startPreviewForwarding(context: Context): Stoppable {
  const { store, hosts } = context;
  const forwards = new Map<string, { server: Server; jobId: string | null; sockets: Set<Socket> }>();

  function forward(id: string, machine: string, port: number, portThere: number, jobId: string | null) {
    const sockets = new Set<Socket>();
    const server = createServer({ allowHalfOpen: true }, async (socket) => {
      sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
      try {
        const { stream } = await hosts.require(machine).worker.open('connect', { port: portThere }, socket);
        stream.on('close', () => socket.end()).pipe(socket.on('close', () => stream.destroy()));
      } catch {
        socket.destroy();
      }
    });
    server.on('error', (error) => {
      const why = `since its port ${port} could not be opened on this machine (${messageOf(error)})`;
      store.transact((tx) => stopService(tx, id, why)).catch(() => {});
    });
    return { server: server.listen(port, '127.0.0.1'), jobId, sockets };
  }

  function closeAllBut(wanted: string[]): void {
    for (const [id, { server, sockets }] of forwards) {
      if (wanted.includes(id)) continue;
      server.close();
      for (const socket of sockets) socket.destroy();
      forwards.delete(id);
    }
  }

  const task = startBackgroundTask(context, {
    name: 'previews on hosts',
    wakesOn: ({ type, jobId }) =>
      (type === 'job.preview' && hosts.added.size > 0) ||
      (forwards.size > 0 &&
        (type === 'run.ended' || (type === 'job.state' && [...forwards.values()].some((one) => one.jobId === jobId)))),
    async pass() {
      const live = await store.db
        .select({
          runId: runs.id,
          id: services.id,
          port: services.port,
          portThere: workspaces.port,
          machine: runs.machine,
          jobId: jobs.parentId,
        })
        .from(runs)
        .innerJoin(services, eq(services.id, runs.jobId))
        .innerJoin(jobs, eq(jobs.id, runs.jobId))
        .innerJoin(workspaces, eq(workspaces.id, jobs.parentId))
        .where(and(isLive, isNotNull(runs.machine)));
      closeAllBut(live.map(({ runId }) => runId));
      for (const { runId, id, machine, port, portThere, jobId } of live)
        if (!forwards.has(runId)) forwards.set(runId, forward(id, machine ?? '', port, portThere ?? port, jobId));
        else if (jobId) await syncJob(context, await getJob(store.db, jobId));
    },
  });
  return { stop: () => task.stop().finally(() => closeAllBut([])) };
}
