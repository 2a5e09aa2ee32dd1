import './board.css';
import {
  DndContext,
  type DragEndEvent,
  DragOverlay,
  MouseSensor,
  pointerWithin,
  TouchSensor,
  useDraggable,
  useDroppable,
  useSensor,
  useSensors,
} from '@dnd-kit/core';
import { Ellipsis, SquareKanban } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { describeSize } from '../../../lib/text/quantities.ts';
import { COLUMNS, type Column, columnOf } from '../../../work/board/columns.ts';
import { can } from '../../shared/actions.ts';
import { describePlace } from '../../shared/hosts.ts';
import { describeConflicts } from '../../shared/job-extras.ts';
import { COLUMN_NAMES } from '../../shared/phrases.ts';
import type { Input, Output } from '../data/api.ts';
import { describeCost } from '../data/cost.ts';
import { useSearchText } from '../data/search-text.ts';
import { nameOf, to } from '../data/url.ts';
import { reasonOf } from '../data/words.ts';
import { useAction } from '../parts/actions.tsx';
import { Ago, Badge, Button, CreateLink, Empty, Fault, Loaded, View } from '../parts/basics.tsx';
import { Text, useProject } from '../parts/fields.tsx';
import { ShowMore, useLiveRows } from '../parts/show-more.tsx';
import { Bases } from './bases.tsx';
import { Lanes } from './lanes.tsx';

type Lane = Output<'jobs.board'>[number];
type Card = Lane['cards'][number];
type Move = (card: Card, where: Pick<Input<'jobs.move'>, 'column' | 'place' | 'other'>) => void;

/** Moving a card to a column does one of its actions. */
function isReachable(card: Card, column: Column): boolean {
  if (column === 'done') return can(card, 'start');
  return column === 'backlog'
    ? can(card, 'shelve')
    : column === 'progress' && (can(card, 'start') || can(card, 'retry'));
}
const MOST_CONFLICTS = 3;
const CARDS = { first: 50, highest: 500 };

export function Board() {
  const { folder, picker } = useProject('all');
  const [search, setSearch] = useSearchText('search');
  const [, navigate] = useLocation();
  const board = useLiveRows('jobs.board', { folder, search: search || undefined }, CARDS);
  const action = useAction();
  const [held, setHeld] = useState<Card>();
  const sensors = useSensors(
    useSensor(MouseSensor, { activationConstraint: { distance: 6 } }),
    useSensor(TouchSensor, { activationConstraint: { delay: 250, tolerance: 8 } }),
  );

  const move: Move = ({ id, state, title }, { column, ...place }) => {
    // Landing a job and sending it back both take more than a move.
    if (columnOf(state) === 'review' && (column === 'done' || column === 'progress'))
      return navigate(`/jobs/${id}/diff`);
    if (column === 'done' && state === 'backlog' && !confirm(`Cancel "${title}"?`)) return;
    void action.run((send) => send('jobs.move', { id, column, ...(column !== 'done' && place) }));
  };
  function drop({ over, delta }: DragEndEvent): void {
    setHeld(undefined);
    const { column, other } = (over?.data.current ?? {}) as { column?: Column; other?: string };
    if (!held || !column || other === held.id) return;
    const isDownwards = column === columnOf(held.state) && delta.y > 0;
    move(held, { column, other, place: other ? (isDownwards ? 'after' : 'before') : 'last' });
  }

  return (
    <View title="Board" isWide tools={<CreateLink label="New job" href={to('/new', { project: folder })} />}>
      <div className="options">
        {picker}
        <Text label="Search" type="search" value={search} onValue={setSearch} />
      </div>
      <Bases folder={folder} />
      <Fault>{action.fault}</Fault>
      <DndContext
        sensors={sensors}
        collisionDetection={pointerWithin}
        autoScroll={{ acceleration: 1.5, threshold: { x: 0.08, y: 0.15 } }}
        onDragStart={({ active }) => setHeld(active.data.current as Card)}
        onDragEnd={drop}
        onDragCancel={() => setHeld(undefined)}
      >
        <Loaded from={board}>
          {(lanes) =>
            lanes.every(({ count }) => count === 0) ? (
              <Empty icon={SquareKanban} title={search ? 'No job has those words.' : 'No jobs yet.'}>
                {search
                  ? 'Try fewer, or another project.'
                  : 'Describe a change, and an agent makes it on a branch of its own.'}
              </Empty>
            ) : (
              <Lanes lanes={lanes} isSnapping={!held}>
                {lanes.map((lane) => (
                  <LaneOf key={lane.column} lane={lane} move={move}>
                    <ShowMore {...board} count={lane.count} />
                  </LaneOf>
                ))}
              </Lanes>
            )
          }
        </Loaded>
        <DragOverlay dropAnimation={null}>{held && <div className="card held">{held.title}</div>}</DragOverlay>
      </DndContext>
    </View>
  );
}

function LaneOf({ lane: { column, count, cards }, move, children }: { lane: Lane; move: Move; children: ReactNode }) {
  const { setNodeRef, isOver } = useDroppable({ id: column, data: { column } });
  return (
    <section ref={setNodeRef} className={isOver ? 'lane over' : 'lane'} aria-label={COLUMN_NAMES[column]}>
      <h2>
        {COLUMN_NAMES[column]} <span className="faint">{count}</span>
      </h2>
      {cards.map((card, index) => (
        <CardOf key={card.id} card={card} above={cards[index - 1]} below={cards[index + 1]} move={move} />
      ))}
      {children}
    </section>
  );
}

function CardOf({ card, above, below, move }: { card: Card; above?: Card; below?: Card; move: Move }) {
  const { id, title, state, project, agent, engine, spend, diffSize, checkPassed, reason, createdAt } = card;
  const column = columnOf(state);
  const drag = useDraggable({ id, data: card });
  const drop = useDroppable({ id, data: { column, other: id } });
  const facts = [
    card.crew ?? (agent ? `@${agent}` : engine),
    describePlace(card.host),
    state !== 'backlog' && describeCost(spend),
    diffSize && describeSize(diffSize),
    checkPassed !== null && `check ${checkPassed ? 'passed' : 'failed'}`,
  ];
  // The same moves for a keyboard or a screen reader.
  const moves: [string, Parameters<Move>[1] | false | undefined][] = [
    ['Up', column !== 'done' && above && { column, place: 'before', other: above.id }],
    ['Down', column !== 'done' && below && { column, place: 'after', other: below.id }],
    ...COLUMNS.map((one): (typeof moves)[number] => [
      `To ${COLUMN_NAMES[one].toLowerCase()}`,
      isReachable(card, one) && { column: one },
    ]),
  ];
  return (
    <div ref={drop.setNodeRef}>
      <article
        ref={drag.setNodeRef}
        {...drag.listeners}
        className={`card job${drop.isOver && !drag.isDragging ? ' over' : ''}`}
      >
        <div className="row byline">
          <Badge>{state}</Badge>
          {nameOf(project)}
        </div>
        <Link href={`/jobs/${id}`} draggable={false}>
          <strong>{title}</strong>
        </Link>
        <span className="faint">
          {facts.filter(Boolean).join(' · ')} · <Ago moment={createdAt} />
        </span>
        {reason && card.status?.kind !== 'new-conflict' && (
          <span className="clamp">{reasonOf(card).slice(0, 300)}</span>
        )}
        {describeConflicts(card.conflicts)
          .slice(0, MOST_CONFLICTS)
          .map((line) => (
            <span key={line} className="bad clamp">
              Will conflict {line}
            </span>
          ))}
        {card.conflicts.length > MOST_CONFLICTS && (
          <span className="bad">and with {card.conflicts.length - MOST_CONFLICTS} more</span>
        )}
        <details hidden={!moves.some(([, where]) => where)}>
          <summary aria-label={`Move ${title}`} title="Move">
            <Ellipsis />
          </summary>
          <div className="row">
            {moves.map(
              ([name, where]) =>
                where && (
                  <Button key={name} onClick={() => move(card, where)}>
                    {name}
                  </Button>
                ),
            )}
          </div>
        </details>
      </article>
    </div>
  );
}
