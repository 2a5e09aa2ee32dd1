import fuzzysort from 'fuzzysort';
import { useState } from 'react';
import { Link } from 'wouter';
import { never, useLive } from '../../data/live.ts';
import { to, useParameter } from '../../data/url.ts';
import { ButtonLink, Fault, View } from '../../parts/basics.tsx';
import { Text, useProject } from '../../parts/fields.tsx';
import { lazy } from '../../parts/lazy.tsx';

const MOST_SHOWN = 100;
const Editor = lazy(async () => (await import('./editor.tsx')).Editor);

export function Files() {
  const [job] = useParameter('job');
  const [path] = useParameter('path');
  const [line] = useParameter('line');
  const { folder: project, picker } = useProject();
  const folder = job ? undefined : project;
  const [typed, setTyped] = useState('');
  const ofJob = useLive('jobs.files', job && !path ? { id: job, place: 'worktree' } : undefined, never);
  const ofProject = useLive('projects.files', folder && !path ? { folder } : undefined, never);
  const where = job ? (
    <p className="faint">
      In a job's worktree. <Link href={`/jobs/${job}/diff`}>Read its diff</Link>
    </p>
  ) : (
    <p className="warn">In your own checkout: {folder}</p>
  );

  if (path)
    return (
      <View title={path} isWide tools={<ButtonLink label="All files" href={to('/files', { job, project: folder })} />}>
        {where}
        {(job ?? folder) && (
          <Editor
            key={path}
            job={job}
            folder={folder}
            path={path}
            line={Number.parseInt(line ?? '', 10) || undefined}
          />
        )}
      </View>
    );
  const paths = ofJob.value?.paths ?? ofProject.value ?? [];
  const shown = typed
    ? fuzzysort.go(typed, paths, { limit: MOST_SHOWN }).map(({ target }) => target)
    : paths.slice(0, MOST_SHOWN);
  return (
    <View title="Files">
      {where}
      <div className="options">
        {!job && picker}
        <Text label="Find a file" type="search" value={typed} onValue={setTyped} />
      </div>
      <Fault>{ofJob.fault ?? ofProject.fault}</Fault>
      <ul className="paths">
        {shown.map((one) => (
          <li key={one}>
            <Link href={to('/files', { job, project: folder, path: one })}>{one}</Link>
          </li>
        ))}
      </ul>
      {!typed && paths.length > shown.length && (
        <p className="faint">Type to find the other {paths.length - shown.length}.</p>
      )}
    </View>
  );
}
