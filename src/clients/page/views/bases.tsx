import { canPush, describeUpstream, isNoteworthy } from '../../../lib/text/upstream.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import { Action } from '../parts/actions.tsx';

const changesBases = ofType(/^project\./);

/** The bases that are not level with their upstreams, each with what would make it so. */
export function Bases({ folder }: { folder: string | undefined }) {
  const bases = useLive('bases.list', { folder }, changesBases).value ?? [];
  return bases.filter(isNoteworthy).map((base) => {
    const { project, branch, upstream, behind } = base;
    const which = { folder: project, branch };
    return (
      <div key={`${project} ${branch}`} className="row">
        <span>
          {!folder && `${nameOf(project)}: `}
          {describeUpstream(base)}.
        </span>
        {behind > 0 && <Action run={(send) => send('bases.update', which)}>Update {branch}</Action>}
        {canPush(base) && (
          <Action question={`Push ${branch} to ${upstream}?`} run={(send) => send('bases.push', which)}>
            Push {branch}
          </Action>
        )}
      </div>
    );
  });
}
