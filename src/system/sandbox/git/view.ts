// No part of the shared git folder can be left writable, so commands get a repository of their own: the view. It borrows
// the shared objects, and is kept in step with the worktree's own git folder between commands.

import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { until } from '../../../lib/async/until.ts';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { followCommondir } from '../../git/durable.ts';
import { stampOf } from '../../git/unsaved-files.ts';
import { replaceFile } from '../../home/durable.ts';
import { claim, claimant } from '../../process/claim.ts';
import { isRunning } from '../../process/identity.ts';
import { exportToView } from './export.ts';
import { importHead, importIndex, importObjects, type Sides } from './import.ts';
import { type HeadState, movesIn, otherTips, resolveInView, stateOfView, underWay } from './state.ts';

const LOCK_WAIT_MS = 10 * 60_000;

/** What both sides last agreed on. It is kept where commands cannot write. */
interface Agreed {
  /** The job's own. */
  branch?: string;
  head: HeadState;
  ownIndex: string;
  viewIndex: string;
  /** How many of the view's moves have been made again, and which other commits are kept. */
  moves: number;
  kept: string[];
  objectsAt: number;
  /** While this is set, a HEAD that differs is an import that was cut short. */
  isImporting?: boolean;
  /** Set once the worktree has been put back, which outranks whatever the view has. */
  isOverruled?: boolean;
}

export const viewIn = (gitFolder: string) => join(gitFolder, 'muxcrew-view');

const recordIn = (gitFolder: string) => join(gitFolder, 'muxcrew-view.json');

/** The next sandbox makes it anew. Nothing in it is flushed, so it is of no use after a power cut. */
export const forgetView = (gitFolder: string) => rmSync(recordIn(gitFolder), { force: true });

export function overruleView(gitFolder: string): void {
  const agreed = orUndefined(() => JSON.parse(readFileSync(recordIn(gitFolder), 'utf8')));
  if (agreed) replaceFile(recordIn(gitFolder), JSON.stringify({ ...agreed, isOverruled: true }));
}

export class GitView {
  private readonly sides: Sides;
  private readonly leftRef: string | undefined;
  private readonly record: string;
  private queue: Promise<unknown> = Promise.resolve();
  private seen: string | undefined;

  /** With no `leftRef`, nothing comes back from the view. */
  constructor(sides: Sides, leftRef: string | undefined) {
    this.sides = sides;
    this.leftRef = leftRef;
    this.record = recordIn(sides.gitFolder);
  }

  /** Starts no process if neither side has moved. What is only staged comes back once that `isLast`. */
  sync(isLast = false): Promise<void> {
    const isDue = () => this.stamps(isLast) !== this.seen;
    const done = this.queue.then(() => (isDue() ? this.whileLocked(() => this.bringInStep(isLast)) : undefined));
    this.queue = done.catch(() => {});
    return done;
  }

  /** For git outside, which is about to use these names. A new branch or tag is made, and one that differs is refused. */
  async share(names: string[]): Promise<void> {
    const { view, outside } = this.sides;
    for (const ref of names.flatMap((name) =>
      ['heads', 'tags'].map((kind) => `refs/${kind}/${name.replace(`refs/${kind}/`, '')}`),
    )) {
      const id = ref.includes('..') ? undefined : resolveInView(view, ref);
      const own = id && (await outside(['for-each-ref', '--format=%(objectname)', ref])).trim();
      if (!id || own === id) continue;
      if (own)
        throw new Error(
          `Outside the sandbox, ${ref} is the person's and has other commits. Name your commit instead, as in HEAD:${ref}`,
        );
      await importObjects(this.sides, 0);
      await outside(['update-ref', ref, id, '']);
    }
  }

  private read(): Agreed | undefined {
    return orUndefined(() => JSON.parse(readFileSync(this.record, 'utf8')));
  }

  private stamps(isLast: boolean): string {
    const { gitFolder, view } = this.sides;
    const agreed = this.read();
    const shared = ['packed-refs', 'reftable/tables.list', 'refs/heads', 'FETCH_HEAD', agreed?.branch ?? 'HEAD'];
    const files = [
      ...shared.map((name) => join(followCommondir(gitFolder), name)),
      ...['HEAD', 'index', 'MERGE_HEAD'].map((name) => join(gitFolder, name)),
      ...['logs/HEAD', 'logs/refs/stash'].map((name) => join(view, name)),
    ];
    const isStaged = isLast && stampOf(join(view, 'index')) !== agreed?.viewIndex;
    return JSON.stringify([files.map(stampOf), stateOfView(view, agreed?.branch), isStaged]);
  }

  /** Teammates share a worktree, and so its view. */
  private async whileLocked(task: () => Promise<void>): Promise<void> {
    const lock = `${this.record}.lock`;
    const take = () => {
      const holder = orUndefined(() => claimant(lock));
      if (holder && !isRunning(holder)) rmSync(lock, { force: true });
      return claim(lock);
    };
    if (!(await until(take, LOCK_WAIT_MS))) throw new Error(`Another run holds ${lock}.`);
    await task().finally(() => rmSync(lock, { force: true }));
  }

  private async bringInStep(isLast: boolean): Promise<void> {
    const { view, gitFolder, inside } = this.sides;
    const before = existsSync(join(view, 'config')) ? this.read() : undefined;
    const isFirst = this.seen === undefined;
    const { refs, branch, head } = await this.readOwnSide(before?.branch);
    const inView = stateOfView(view, before?.branch);
    const hasOwnMoved =
      !before || before.isOverruled || (!isSame(head, before.head) && !before.isImporting) || branch !== before.branch;
    const hasViewMoved = before !== undefined && !isSame(inView, before.head);
    const [ownIndex, viewIndex] = [gitFolder, view].map((folder) => stampOf(join(folder, 'index')));
    const moves = movesIn(join(view, 'logs', 'HEAD'));
    const agreed = { kept: [], objectsAt: 0, ...before, branch, head, moves: moves.length };
    // If both have moved, the person's or muxcrew's move counts. The files are the same ones in any case.
    const { commit } = inView;
    const takesHead = before && commit && this.leftRef && !hasOwnMoved && (hasViewMoved || moves.length > before.moves);
    const isStaged = before !== undefined && viewIndex !== before.viewIndex;
    const takesIndex = takesHead || (isStaged && !hasOwnMoved && (isLast || (isFirst && ownIndex === before.ownIndex)));

    if (before && this.leftRef) {
      const left = [...otherTips(view, branch), ...(hasViewMoved && !takesHead && commit ? [commit] : [])];
      const toKeep = left.filter((id) => !before.kept.includes(id));
      if (takesHead || takesIndex || toKeep.length > 0) {
        agreed.objectsAt = Date.now();
        await importObjects(this.sides, before.objectsAt);
      }
      for (const id of toKeep)
        await this.sides.outside(['update-ref', '--create-reflog', this.leftRef, id]).catch(() => {});
      agreed.kept = [...before.kept, ...toKeep];
      if (takesHead) {
        replaceFile(this.record, JSON.stringify({ ...before, isImporting: true }));
        agreed.head = { ...inView, tip: inView.tip ?? head.tip };
        await importHead(this.sides, {
          from: head,
          to: { ...agreed.head, commit },
          branch,
          moves: moves.slice(before.moves),
        });
      }
      if (takesIndex) await importIndex(this.sides);
    }

    const isImported = Boolean(this.leftRef && takesIndex);
    // A view with no commit, as on an orphan branch, is left alone while its run lasts.
    const givesHead = hasOwnMoved || (isFirst && hasViewMoved && !takesHead && this.leftRef !== undefined);
    const withIndex = givesHead || (!isImported && ownIndex !== before?.ownIndex && (isFirst || !isStaged));
    mkdirSync(view, { recursive: true });
    if (!isLast || givesHead)
      await exportToView(inside, {
        view,
        branch,
        refs,
        isNew: !before,
        head: givesHead ? head : undefined,
        withIndex: withIndex && (!isLast || givesHead),
      });
    const isInStep = isImported || givesHead || (withIndex && !isLast);
    const indexes = isInStep
      ? { ownIndex: stampOf(join(gitFolder, 'index')), viewIndex: withIndex ? stampOf(join(view, 'index')) : viewIndex }
      : {};
    // Moves that nobody has taken are left for a run that does.
    const pending = before && !this.leftRef && !givesHead ? { moves: before.moves } : {};
    replaceFile(
      this.record,
      JSON.stringify({ ...agreed, ...indexes, ...pending, isImporting: false, isOverruled: false }),
    );
    // A command that ran meanwhile may have moved it again.
    this.seen = isSame(stateOfView(view, branch), givesHead ? head : inView) ? this.stamps(false) : '';
  }

  private async readOwnSide(known: string | undefined) {
    const { outside, gitFolder } = this.sides;
    const [refs, named] = await Promise.all([
      outside(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags']),
      outside(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--']),
    ]);
    const [commit, name = ''] = named.split('\n');
    const isOnOwnBranch = name.startsWith('refs/');
    const branch = isOnOwnBranch ? Buffer.from(name, 'latin1').toString() : known;
    const ending = ` ${Buffer.from(branch ?? '').toString('latin1')}`;
    const tip =
      branch &&
      refs
        .split('\n')
        .find((line) => line.endsWith(ending))
        ?.split(' ')[0];
    return { refs, branch, head: { isOnOwnBranch, commit, tip, ...underWay(gitFolder) } };
  }
}

/** As they would be stored. */
const isSame = (one: HeadState, other: HeadState) =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(one)), JSON.parse(JSON.stringify(other)));
