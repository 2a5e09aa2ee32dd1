// The events that the daemon adds to those of runners.
import type { JournalEvent } from '../core/runs/protocol.ts';
import type { JobState } from '../work/jobs/states.ts';
import type { StatusKind } from '../work/jobs/status.ts';

type DaemonEvent =
  | { type: 'job.created'; title: string }
  | { type: 'job.state'; state: JobState; status?: { kind: StatusKind } | null; reason: string | null }
  | { type: 'job.cleaned'; recoveryRef: string | null; obstacle?: string }
  | { type: 'job.edited' | 'job.conflicts' | 'job.preview' | 'job.crew' | 'workflows.read' | 'review.changed' }
  | { type: 'job.host'; host: string; from: string }
  | { type: 'host.changed'; host: string }
  | { type: 'job.commented'; author: string; by: string; text: string }
  | { type: 'device.paired' | 'device.revoked' | 'device.push'; deviceId: string }
  | { type: 'device.renamed' }
  | { type: 'library.changed' | 'workflows.changed' | 'index.changed' | 'index.progress' }
  | { type: 'file.saved'; path: string }
  | { type: 'wiki.changed'; pageId: string }
  | { type: 'routine.changed' | 'routine.fired'; name: string }
  | { type: 'routine.reported'; name: string; project: string; text: string; hasFailed: boolean }
  | { type: 'routine.answered'; text: string }
  | { type: 'queue.changed' | 'plugin.changed' }
  | { type: 'plugin.notice'; name: string; text: string }
  | { type: 'app.changed' | 'app.rows'; appId: string }
  | { type: 'cap.warning'; kind: string; text: string }
  | { type: 'run.held'; reason: string | null }
  | { type: 'run.queued'; purpose: string }
  | { type: 'run.state'; state: string }
  | { type: 'run.ended'; purpose: string; outcome: string }
  | { type: 'command.sent'; command: string }
  | { type: 'decision.opened' | 'decision.changed'; decisionId: string; kind: string }
  | { type: 'decision.answered'; decisionId: string; kind: string; summary: string; by: string; via: string }
  | { type: 'decision.voided'; decisionId: string; kind: string; reason: string }
  | { type: 'decision.settled'; decisionId: string; kind: string; outcome: string }
  | { type: 'project.added'; path: string; inPlace: boolean }
  | { type: 'project.base'; branch: string }
  | { type: 'ready.freed' }
  | { type: 'config.changed'; key: string };

/** What the event stream carries. A client must skip types that it does not know. */
export type StreamedEvent = (JournalEvent | DaemonEvent) & {
  seq: number;
  jobId: string | null;
  runId: string | null;
  at: string;
};
