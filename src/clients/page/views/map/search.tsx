import { Link } from 'wouter';
import { LONGEST_QUERY, MOST_HITS } from '../../../../knowledge/search/limits.ts';
import { citationOf, describeOrigin, describeProgress } from '../../../../lib/markdown/citations.ts';
import { ofType, useLive } from '../../data/live.ts';
import { useAfterPause, useSearchText } from '../../data/search-text.ts';
import { Empty, Loaded, Notes } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { Code } from '../../parts/markdown.tsx';
import { ShowMore, useLiveRows } from '../../parts/show-more.tsx';
import { linkToFile } from '../files/link.ts';

export const isIndexChange = ofType(/^index\.changed/);

/** A search of a project's code or a space's documents, and how far its index has got. */
export function Search({ folder, label, isCode }: { folder: string; label: string; isCode?: boolean }) {
  const [typed, type] = useSearchText('q');
  const query = useAfterPause(typed).trim();
  const found = useLiveRows(
    'index.search',
    query ? { folder, query, patienceMs: 3000 } : undefined,
    { first: 10, highest: MOST_HITS },
    isIndexChange,
  );
  const progress = useLive('index.status', { folder }, ofType(/^index/)).value?.progress;
  return (
    <>
      <Text label={label} type="search" enterKeyHint="search" maxLength={LONGEST_QUERY} value={typed} onValue={type} />
      {progress && (
        <label>
          {describeProgress(progress)}
          <progress value={progress.done} max={progress.total} />
        </label>
      )}
      {query && (
        <Loaded from={found}>
          {({ hits, warnings, ...origin }) => (
            <>
              <Notes texts={warnings} look="warn" />
              {hits.map((hit) => (
                <article key={`${citationOf(hit)} ${hit.text}`} className="card">
                  <Link
                    href={
                      isCode
                        ? linkToFile('/files', folder, hit.path, { startLine: hit.line })
                        : linkToFile('/documents', folder, hit.path, hit)
                    }
                  >
                    {citationOf(hit)}
                  </Link>
                  {isCode ? <Code text={hit.text} isDiff={false} /> : <p className="plain">{hit.text}</p>}
                </article>
              ))}
              {hits.length === 0 && <Empty>Nothing was found.</Empty>}
              <ShowMore {...found} shown={hits.length} advice="Add a word to find others." />
              <p className="faint">From {describeOrigin(origin)}.</p>
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
