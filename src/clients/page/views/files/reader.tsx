import './reader.css';
import { Fragment, useMemo } from 'react';
import { visible } from '../../../../lib/text/visible.ts';
import { type DocumentLine, isInPassage, linesOfDocument, type Passage } from '../../../shared/documents.ts';
import { useLive } from '../../data/live.ts';
import { nameOf } from '../../data/url.ts';
import { capitalized } from '../../data/words.ts';
import { Button, ButtonLink, Loaded, View } from '../../parts/basics.tsx';
import { ShowMore, useLimit } from '../../parts/show-more.tsx';
import { isIndexChange } from '../map/search.tsx';
import { linkToFile, usePassage } from './link.ts';

const LINES_AT_FIRST = 500;

interface Props {
  folder: string;
  path: string;
  parent: { name: string; href: string };
}

/** A space's document as text, opened at the passage in the address. */
export function Reader({ folder, path, parent }: Props) {
  const passage = usePassage();
  const live = useLive('spaces.read', { folder, path }, isIndexChange);
  const lines = useMemo(() => live.value && linesOfDocument(live.value), [live.value]);
  const edit = live.value?.isText && <ButtonLink label="Edit" href={linkToFile('/files', folder, path, passage)} />;
  return (
    <View title={nameOf(path)} parent={parent} tools={edit} isPinned>
      {live.value?.isText === false && <p className="faint">The text of {path}, without its layout and pictures.</p>}
      <Loaded from={{ value: lines, fault: live.fault }}>{(all) => <Lines lines={all} passage={passage} />}</Loaded>
    </View>
  );
}

const scrollTo = (line: HTMLElement | null) => line?.scrollIntoView();

function Lines({ lines, passage }: { lines: DocumentLine[]; passage: Passage | undefined }) {
  const isMarked = (line: DocumentLine) => passage !== undefined && isInPassage(line, passage);
  const start = lines.findIndex(isMarked);
  const [above, below] = [useLimit(`${start}`, LINES_AT_FIRST), useLimit(`${start}`, LINES_AT_FIRST)];
  const [from, to] = [Math.max(0, start - above.limit), Math.max(0, start) + below.limit];
  const shown = lines.slice(from, to);
  return (
    <>
      {passage && start === -1 && <p className="warn">That passage is no longer in the document.</p>}
      {from > 0 && <Button onClick={above.showMore}>Show earlier lines</Button>}
      <article className="card document">
        {shown.map((line, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: it is the line's place in the whole document.
          <Fragment key={from + at}>
            {line.place && line.place !== shown[at - 1]?.place && <h2>{capitalized(line.place)}</h2>}
            <p className="plain" ref={from + at === start ? scrollTo : undefined}>
              {isMarked(line) ? <mark>{visible(line.text) || ' '}</mark> : visible(line.text)}
            </p>
          </Fragment>
        ))}
      </article>
      <ShowMore limit={to} showMore={below.showMore} count={lines.length} />
    </>
  );
}
