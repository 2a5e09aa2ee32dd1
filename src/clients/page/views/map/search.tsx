import { Link } from 'wouter';
import { citationOf, describeOrigin, describeProgress } from '../../../../lib/markdown/citations.ts';
import { never, ofType, useLive } from '../../data/live.ts';
import { to, useParameter } from '../../data/url.ts';
import { Empty, Loaded, Notes } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { Code } from '../../parts/markdown.tsx';

export const isIndexChange = ofType(/^index\.changed/);

/** A search of a project's code or a space's documents, and how far its index has got. */
export function Search({ folder, label, isCode }: { folder: string; label: string; isCode?: boolean }) {
  const [query, setQuery] = useParameter('q');
  const found = useLive('index.search', query?.trim() ? { folder, query, patienceMs: 3000 } : undefined, never);
  const progress = useLive('index.status', { folder }, ofType(/^index/)).value?.progress;
  return (
    <>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          setQuery(String(new FormData(event.currentTarget).get('q')));
        }}
      >
        <Text
          label={label}
          name="q"
          type="search"
          defaultValue={query}
          enterKeyHint="search"
          onChange={({ target }) => target.value || setQuery('')}
        />
      </form>
      {progress && (
        <label>
          {describeProgress(progress)}
          <progress value={progress.done} max={progress.total} />
        </label>
      )}
      {query?.trim() && (
        <Loaded from={found}>
          {({ hits, warnings, ...origin }) => (
            <>
              <Notes texts={warnings} look="warn" />
              {hits.map((hit) => (
                <article key={`${citationOf(hit)} ${hit.score}`} className="card">
                  {isCode ? (
                    <Link href={to('/map', { project: folder, file: hit.path })}>{citationOf(hit)}</Link>
                  ) : (
                    <strong>{citationOf(hit)}</strong>
                  )}
                  {isCode ? <Code text={hit.text} isDiff={false} /> : <p className="plain">{hit.text}</p>}
                </article>
              ))}
              {hits.length === 0 && <Empty>Nothing was found.</Empty>}
              <p className="faint">From {describeOrigin(origin)}.</p>
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
