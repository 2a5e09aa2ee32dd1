import { useLocation } from 'wouter';
import { ANY_HOST } from '../../../../core/hosts/names.ts';
import { describeMove, moveToHost } from '../../../shared/actions.ts';
import { describeHost } from '../../../shared/hosts.ts';
import type { Job } from '../../data/api.ts';
import { useHosts } from '../../data/hosts.ts';
import { capitalized } from '../../data/words.ts';
import { Action } from '../../parts/actions.tsx';
import { LoadedList } from '../../parts/basics.tsx';

export function MoveJob({ job }: { job: Job }) {
  const [, navigate] = useLocation();
  const { value, fault } = useHosts();
  const places = value && [
    ...value.map((host) => ({ name: host.name, about: capitalized(describeHost(host)) })),
    { name: ANY_HOST, about: 'One that has room and its engine' },
  ];
  return (
    <>
      <p>{describeMove(job)}</p>
      <LoadedList from={{ value: places?.filter(({ name }) => name !== job.host), fault }}>
        {({ name, about }) => (
          <div key={name} className="card item">
            <strong>{name}</strong>
            <span className="faint">{about}</span>
            <div className="row">
              <Action run={(send) => moveToHost(send, job, name).then(() => navigate(`/jobs/${job.id}`))}>
                Move to {name}
              </Action>
            </div>
          </div>
        )}
      </LoadedList>
    </>
  );
}
