import './map.css';
import { useMemo } from 'react';
import { Link } from 'wouter';
import { describeOrigin } from '../../../../lib/markdown/citations.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { useLive } from '../../data/live.ts';
import { to, useParameter } from '../../data/url.ts';
import { Action } from '../../parts/actions.tsx';
import { Loaded, Notes, Section, View } from '../../parts/basics.tsx';
import { NoProject, useProject } from '../../parts/fields.tsx';
import { ShowMore, useLiveRows } from '../../parts/show-more.tsx';
import { linkToFile } from '../files/link.ts';
import { Graph } from './graph.tsx';
import { isIndexChange, Search } from './search.tsx';

const MOST_DRAWN = 150;
const MOST_LISTED = 20_000;

export function CodeMap() {
  const { folder, picker, paths } = useProject();
  const [query] = useParameter('q');
  return (
    <View title="Code" tools={picker}>
      {folder ? (
        <Search key={folder} folder={folder} label="Search by meaning, or for a name" isCode />
      ) : (
        paths && <NoProject />
      )}
      {folder && !query && <Files folder={folder} />}
    </View>
  );
}

function Files({ folder }: { folder: string }) {
  const [chosen, choose] = useParameter('file');
  const map = useLiveRows('index.map', { folder }, { first: MOST_DRAWN, highest: MOST_LISTED }, isIndexChange);
  const drawn = useMemo(() => map.value?.files.slice(0, MOST_DRAWN) ?? [], [map.value]);
  return (
    <Loaded from={map}>
      {({ files, count, warnings, ...origin }) => (
        <>
          <Notes texts={warnings} look="warn" />
          <Graph files={drawn} chosen={chosen} choose={choose} />
          <div className="spread faint">
            <span>
              {plural(count, 'file')}, from {describeOrigin(origin)}
              {count > MOST_DRAWN && `. The graph has the ${MOST_DRAWN} that most is built on.`}
            </span>
            <Action run={(send) => send('index.refresh', { folder })}>Refresh</Action>
          </div>
          {chosen ? (
            <Outline folder={folder} path={chosen} />
          ) : (
            <>
              {' '}
              <Paths title="What most is built on" folder={folder} paths={files.map(({ path }) => path)} />
              <ShowMore {...map} count={count} />
            </>
          )}
        </>
      )}
    </Loaded>
  );
}

function Outline({ folder, path }: { folder: string; path: string }) {
  return (
    <Loaded from={useLive('index.outline', { folder, path }, isIndexChange)}>
      {({ symbols, imports, importedBy }) => (
        <>
          <section aria-label="Symbols" className="card">
            <div className="spread">
              <strong>{path}</strong>
              <Link href={linkToFile('/files', folder, path)}>Open</Link>
            </div>
            <ul className="symbols">
              {symbols.map(({ name, kind, startLine, depth }) => (
                <li key={`${startLine} ${name}`}>
                  <span className="faint">{String(startLine).padStart(4)}</span> {'  '.repeat(depth)}
                  <Link href={linkToFile('/files', folder, path, { startLine })}>{name}</Link>{' '}
                  <span className="faint">{kind}</span>
                </li>
              ))}
            </ul>
          </section>
          <Paths title="Imports" folder={folder} paths={imports} />
          <Paths title="Imported by" folder={folder} paths={importedBy} />
        </>
      )}
    </Loaded>
  );
}

function Paths({ title, folder, paths }: { title: string; folder: string; paths: string[] }) {
  if (paths.length === 0) return null;
  return (
    <Section title={title}>
      <ul className="paths">
        {paths.map((file) => (
          <li key={file}>
            <Link href={to('/map', { project: folder, file })}>{file}</Link>
          </li>
        ))}
      </ul>
    </Section>
  );
}
