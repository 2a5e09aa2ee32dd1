import './diff.css';
import { Fragment, useMemo } from 'react';
import { readPatch } from '../../../../lib/patch/read.ts';
import { can } from '../../../shared/actions.ts';
import { repositoryHeadings } from '../../../shared/job-extras.ts';
import { isOnFile } from '../../../shared/line-comments.ts';
import { changesDiff } from '../../../shared/live.ts';
import type { Job } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { useParameter } from '../../data/url.ts';
import { Empty, Loaded } from '../../parts/basics.tsx';
import { Checkbox } from '../../parts/fields.tsx';
import { FileDiff, topOf } from './diff-file.tsx';
import { CommentsElsewhere, ReviewBar } from './review.tsx';

/** After the first file, those that would make the first answer longer come when they are scrolled to. */
const FIRST_ANSWER = 100_000;

export function Diff({ job }: { job: Job }) {
  const { id, hasEarlierReview } = job;
  const [since, setSince] = useParameter('since');
  const sinceReview = hasEarlierReview && since === 'review';
  const sinceStart = job.startedFrom !== null && since === 'start';
  const diff = useLive(
    'jobs.diff',
    { id, sinceReview, sinceStart, longest: FIRST_ANSWER, sparesFirst: true },
    changesDiff(id),
  );
  const patch = diff.value?.patch;
  const files = useMemo(() => readPatch(patch ?? ''), [patch]);
  const headings = repositoryHeadings(
    files.map(({ name }) => name),
    job.repositories,
  );
  const takesComments = !job.landed && !job.isDiscarded;
  const unsent = useLive('review.list', { id }, ({ jobId, type }) => jobId === id && type === 'review.changed').value;
  const comments = (takesComments && unsent) || [];
  const scope = {
    id,
    sinceReview,
    sinceStart,
    takesComments,
    canDrop: can(job, 'drop') && !sinceReview && !sinceStart,
    canEdit: can(job, 'shell'),
  };
  return (
    <div className="diff">
      {job.startedFrom && (
        <Checkbox
          label={`Without the work from ${job.startedFrom}`}
          checked={sinceStart}
          onChange={({ target }) => setSince(target.checked ? 'start' : '')}
        />
      )}
      {hasEarlierReview && (
        <Checkbox
          label="Only since the last review"
          checked={sinceReview}
          onChange={({ target }) => setSince(target.checked ? 'review' : '')}
        />
      )}
      <Loaded from={diff}>
        {({ files: sizes }) => (
          <>
            {files.length === 0 && (
              <Empty>It has changed nothing {sinceReview || sinceStart ? 'since' : 'so far'}.</Empty>
            )}
            {files.length > 0 && takesComments && (
              <p className="faint">Choose a line's number to comment on it{scope.canEdit && ', or to edit it'}.</p>
            )}
            <CommentsElsewhere
              id={id}
              comments={comments.filter((one) => !files.some((file) => isOnFile(one, file)))}
            />
            {files.map((file, index) => (
              <Fragment key={topOf(file)}>
                {headings.has(file.name) && <h2>In {headings.get(file.name)}</h2>}
                <FileDiff
                  scope={scope}
                  listed={file}
                  size={file.isAbridged ? sizes.find(({ path }) => path === file.name) : file}
                  comments={comments.filter((one) => isOnFile(one, file))}
                  isFirst={index === 0}
                />
              </Fragment>
            ))}
          </>
        )}
      </Loaded>
      {comments.length > 0 && <ReviewBar job={job} comments={comments} />}
    </div>
  );
}
