import './decision.css';
import { Check, ChevronsUpDown, CircleSlash, Hourglass, Server } from 'lucide-react';
import { type MouseEvent, useState } from 'react';
import { Link } from 'wouter';
import { describeAnswer } from '../../../../core/decisions/card.ts';
import { describePlace } from '../../../shared/hosts.ts';
import type { Decision } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { capitalized, wordFor } from '../../data/words.ts';
import { Ago, Badge, Button, Fact } from '../basics.tsx';
import { Answers } from './answers.tsx';
import { CardSection, isLong } from './sections.tsx';
import { useDropAnswered } from './typed-answer.tsx';

/** Their long texts are background. On any other card the text is what is approved, so it is shown whole first. */
const ANSWERABLE_FOLDED = ['merge', 'failed', 'reply', 'paused', 'stalled', 'routine'];
const SURFACES: Record<string, string> = {
  cli: 'the command line',
  dashboard: 'the dashboard',
  pane: "the agent's window",
  page: 'the page',
  api: 'the API',
};

interface Props {
  first: Decision;
  /** Among many cards, its long parts start folded. */
  folds?: boolean;
}

/** A decision of any kind. Once it is closed it stays where it is, and says how. */
export function DecisionCard({ first, folds = false }: Props) {
  const decision =
    useLive('decisions.get', { id: first.id }, (event) =>
      'decisionId' in event
        ? event.decisionId === first.id
        : event.jobId === first.jobId && ['job.conflicts', 'job.host', 'review.changed'].includes(event.type),
    ).value ?? first;
  const { id, kind, title, sections, jobId, jobTitle, projectName, holdsUp, createdAt, state } = decision;
  const [isFolded, setIsFolded] = useState(folds);
  const place = describePlace(decision.host);
  const hidesText = isFolded && sections.some((section) => isLong(section, decision));
  const mustBeRead = hidesText && !ANSWERABLE_FOLDED.includes(kind);
  return (
    <article
      id={`decision-${id}`}
      className={`card decision ${state}`}
      aria-label={jobTitle ? `${title} (${jobTitle})` : title}
      tabIndex={-1}
      onClickCapture={holdStill}
    >
      <header>
        <div className="byline">
          <Badge>{kind}</Badge>
          <span className="one-line">{projectName}</span>
          <Ago moment={createdAt} />
        </div>
        {jobTitle && (
          <p className="whose clamp">{jobId ? <Link href={`/jobs/${jobId}`}>{jobTitle}</Link> : jobTitle}</p>
        )}
        <h2>{title}</h2>
        {place && <Fact icon={Server}>{capitalized(place)}</Fact>}
        {holdsUp && state === 'open' && (
          <Fact icon={Hourglass} tone="warn">
            {capitalized(holdsUp)}
          </Fact>
        )}
      </header>
      {sections.map((section, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a section has no state, and no name but its place.
        <CardSection key={index} {...{ section, decision, isFolded }} />
      ))}
      {hidesText && (
        <Button className={mustBeRead && state === 'open' ? 'primary' : undefined} onClick={() => setIsFolded(false)}>
          <ChevronsUpDown />
          Read all of it
        </Button>
      )}
      {state === 'open' ? !mustBeRead && <Answers decision={decision} /> : <Closed decision={decision} />}
    </article>
  );
}

/** A card that shrank would bring another's buttons under a second tap, and one that lost its button would lose the focus. */
function holdStill({ currentTarget: card, target }: MouseEvent<HTMLElement>): void {
  if (!(target as Element).closest('button')) return;
  card.style.minHeight = `${card.offsetHeight}px`;
  card.focus({ preventScroll: true });
}

function Closed({ decision }: { decision: Decision }) {
  const { answer, answeredBy, answeredVia: via, voidReason, outcome } = decision;
  useDropAnswered(decision);
  const where = via ? ` from ${SURFACES[via] ?? wordFor(via)}` : '';
  return (
    <output className="outcome">
      <Fact icon={answer ? Check : CircleSlash} tone={answer ? 'good' : 'faint'}>
        {answer
          ? `${answeredBy} answered${where}: ${describeAnswer(decision, answer) || 'declined'}`
          : `No longer open: ${voidReason}.`}
        {outcome && <strong>{`\n${outcome}`}</strong>}
      </Fact>
    </output>
  );
}

/** Those that are open, and those that have been since it was first shown, so that no card moves up under a finger. */
export function useSeen<Item extends { id: string }>(open: Item[] = []): Item[] {
  const [seen, setSeen] = useState<Item[]>([]);
  const fresh = open.filter(({ id }) => !seen.some((one) => one.id === id));
  if (fresh.length > 0) setSeen([...seen, ...fresh]);
  return seen;
}
