import { useMemo } from 'react';
import { Link } from 'wouter';
import { isPackedDocument } from '../../../../knowledge/documents/formats.ts';
import { narrow } from '../../../shared/fuzzy.ts';
import { never, ofType, useLive } from '../../data/live.ts';
import { useSearchText } from '../../data/search-text.ts';
import { nameOf, to, useParameter } from '../../data/url.ts';
import { Empty, Loaded, View } from '../../parts/basics.tsx';
import { NoProject, Text, useProject } from '../../parts/fields.tsx';
import { lazy } from '../../parts/lazy.tsx';
import { ShowMore, useLimit } from '../../parts/show-more.tsx';
import { usePassage } from './link.ts';
import { Reader } from './reader.tsx';

const SHOWN_AT_FIRST = 100;
const Editor = lazy(async () => (await import('./editor.tsx')).Editor);

export function Files() {
  const [job] = useParameter('job');
  const [path] = useParameter('path');
  return path ? <OneFile key={path} job={job} path={path} /> : <AllFiles job={job} />;
}

function OneFile({ job, path }: { job?: string; path: string }) {
  const [chosen] = useParameter('project');
  const projects = useLive('projects.list', {}, ofType(/^project/)).value;
  const folder = job ? undefined : (chosen ?? projects?.[0]?.path);
  const line = usePassage()?.startLine;
  const parent = { name: 'all files', href: to('/files', { job, project: folder }) };
  if (folder && isPackedDocument(path) && projects?.find((one) => one.path === folder)?.isSpace)
    return <Reader folder={folder} path={path} parent={parent} />;
  return (
    <View title={nameOf(path)} parent={parent} isWide isPinned>
      <Where job={job} place={`${folder}/${path}`} />
      {(job ?? (projects && folder)) && <Editor job={job} folder={folder} path={path} line={line} />}
    </View>
  );
}

function AllFiles({ job }: { job?: string }) {
  const { folder: project, picker, paths: projects } = useProject();
  const folder = job ? undefined : project;
  const [typed, type] = useSearchText('find');
  const ofJob = useLive('jobs.files', job ? { id: job, place: 'worktree' } : undefined, never);
  const ofProject = useLive('projects.files', folder ? { folder } : undefined, never);
  const paths = ofJob.value?.paths ?? ofProject.value;
  const found = useMemo(() => paths && narrow(paths, typed, String), [paths, typed]);
  const rows = useLimit(`${job ?? folder} ${typed}`, SHOWN_AT_FIRST);
  if (!job && !folder) return <View title="Files">{projects && <NoProject />}</View>;
  return (
    <View title="Files">
      <Where job={job} place={folder} />
      <div className="options">
        {!job && picker}
        <Text label="Find a file" type="search" value={typed} onValue={type} />
      </div>
      <Loaded from={{ value: found, fault: ofJob.fault ?? ofProject.fault }}>
        {(all) => (
          <>
            {all.length === 0 && <Empty>{typed ? 'No file has such a name.' : 'There are no files.'}</Empty>}
            <ul className="paths">
              {all.slice(0, rows.limit).map((path) => (
                <li key={path}>
                  <Link href={to('/files', { job, project: folder, path })}>{path}</Link>
                </li>
              ))}
            </ul>
            <ShowMore {...rows} count={all.length} />
          </>
        )}
      </Loaded>
    </View>
  );
}

function Where({ job, place }: { job?: string; place?: string }) {
  return job ? (
    <p className="faint">
      In a job's worktree. <Link href={`/jobs/${job}/diff`}>Read its diff</Link>
    </p>
  ) : (
    <p className="warn">In your own checkout: {place}</p>
  );
}
