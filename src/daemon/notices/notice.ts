// A notice says what there is and where. Commands, plans and reports are left to the page.

import { basename } from 'node:path';
import type { Context } from '../../core/context.ts';
import { findDecision } from '../../core/decisions/answer.ts';
import { RUN_COMMAND } from '../../core/decisions/card.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { maskSecrets } from '../../lib/secrets/find.ts';
import { shorten } from '../../lib/text/clip.ts';
import { viewDecisions } from '../../work/inbox/view.ts';
import type { StreamedEvent } from '../events.ts';
import { isOldNews } from './old-news.ts';

export interface Notice {
  /** The same each time that it is sent, so that a receiver can drop a repeat. */
  id: string;
  kind: string;
  title: string;
  /** Its name. */
  project?: string;
  /** Its job's, unless that is this machine. */
  host?: string;
  jobId?: string;
  message: string;
  path: string;
}

/** The events other than a decision's that bring a notice. A failure is a decision. */
export const NEWS_TYPES = ['cap.warning', 'routine.reported', 'plugin.notice'];
const LONGEST_TEXT = 200;

export function noticeOfNews(event: StreamedEvent): Notice | undefined {
  const id = String(event.seq);
  if (event.type === 'cap.warning') return { id, kind: 'cap', title: 'Spend', message: event.text, path: '/spend' };
  if (event.type === 'plugin.notice')
    return { id, kind: 'plugin', title: event.name, message: event.text, path: '/apps' };
  if (event.type !== 'routine.reported' || event.hasFailed) return undefined;
  const project = basename(event.project);
  return { id, kind: 'routine', title: event.name, project, message: 'The routine has reported.', path: '/' };
}

/** Undefined if the decision is closed by now, or is no news. */
export async function noticeOfDecision(
  { store: { db } }: Context,
  seq: number,
  decisionId: string,
): Promise<(Notice & { openedAt: number }) | undefined> {
  const decision = await findDecision(db, decisionId);
  if (decision.state !== 'open' || (await isOldNews(db, decision))) return undefined;
  const [view] = await viewDecisions(db, [decision]);
  const { kind, card, createdAt } = decision;
  return {
    id: String(seq),
    kind: kind === 'failed' ? 'failure' : kind,
    title: view?.jobTitle ?? 'muxcrew',
    project: view?.projectName ?? undefined,
    host: view?.host && view.host !== THIS_MACHINE ? view.host : undefined,
    jobId: decision.jobId ?? undefined,
    message: messageOf(kind, card.title),
    path: `/inbox/${decisionId}`,
    openedAt: createdAt.getTime(),
  };
}

/** The titles of these kinds may quote a command, a path or a program's output. */
function messageOf(kind: string, title: string): string {
  if (kind === 'permission') return title.startsWith(RUN_COMMAND) ? RUN_COMMAND : 'The agent asks for a permission.';
  if (kind === 'failed') return 'The job has failed.';
  return kind === 'routine' ? 'The routine needs you.' : title;
}

export async function maskNotice({ id, kind, title, project, host, jobId, message, path }: Notice): Promise<Notice> {
  const mask = async (text: string) => shorten(await maskSecrets(text), LONGEST_TEXT);
  return {
    id,
    kind,
    title: await mask(title),
    project: project && (await mask(project)),
    host,
    jobId,
    message: await mask(message),
    path,
  };
}

/** For a person, who may have a job of the same title in two projects. */
export function headingOf({ title, project, host }: Notice): string {
  return [title, project, host && `on ${host}`].filter(Boolean).join(' · ');
}
