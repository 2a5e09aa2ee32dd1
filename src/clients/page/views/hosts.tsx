import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  describeEngines,
  describeLoad,
  describeSlots,
  FORCED_REMOVAL,
  faultsOf,
  type HostView,
  REMOVAL,
} from '../../shared/hosts.ts';
import { useHosts } from '../data/hosts.ts';
import { joinFacts, wordFor } from '../data/words.ts';
import { NumberField, numberIn, TextField } from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { Action } from '../parts/actions.tsx';
import { Badge, LoadedList, Notes, Section } from '../parts/basics.tsx';

const MOST_JOBS = 5;

/** `children` go between the hosts and the form that adds one. */
export function Hosts({ hasAny, children }: { hasAny: boolean; children: ReactNode }) {
  const hosts = useHosts(hasAny);
  return (
    <Section title="Hosts">
      {hasAny && <LoadedList from={hosts}>{(host) => <Host key={host.name} host={host} />}</LoadedList>}
      {children}
      <Form
        id="new host"
        title="A new host"
        isMinor
        label="Add the host"
        blank={{ name: '', address: '', slots: '' }}
        done="It is checked and added."
        submit={({ values: { name, address, slots }, send }) =>
          send('hosts.add', { name: name.trim(), address, slots: numberIn(slots) })
        }
      >
        <TextField label="The host's name" name="name" placeholder="box" autoCapitalize="none" required />
        <TextField
          label="Its address"
          name="address"
          placeholder="ssh://me@box"
          autoCapitalize="none"
          help="ssh://… for a machine, or nomad://… for a pool. It is checked, and a worker is installed there without root."
          required
        />
        <NumberField label="Agents there at once" name="slots" placeholder="by its cores and memory" />
      </Form>
    </Section>
  );
}

function Host({ host }: { host: HostView }) {
  const { name, kind, address, state, jobs } = host;
  return (
    <article className="card stack" aria-label={`Host ${name}`}>
      <div className="spread">
        <strong>{name}</strong>
        <Badge>{state}</Badge>
      </div>
      <p className="plain faint">
        {joinFacts(address ?? 'This machine', `engines: ${describeEngines(host)}`)}
        {'\n'}
        {joinFacts(`${describeSlots(host)} agents`, describeLoad(host))}
      </p>
      <Notes look={host.fault ? 'bad' : 'warn'} texts={kind === 'local' ? [] : faultsOf(host)} />
      {jobs.slice(0, MOST_JOBS).map((job) => (
        <Link key={job.id} href={`/jobs/${job.id}`} className="clamp">
          {wordFor(job.state)} · {job.title}
        </Link>
      ))}
      {jobs.length > MOST_JOBS && <span className="faint">and {jobs.length - MOST_JOBS} more</span>}
      {address && <Controls host={host} address={address} />}
    </article>
  );
}

function Controls({ host: { name, state, isDraining, slots }, address }: { host: HostView; address: string }) {
  return (
    <div className="row">
      <Action run={(send) => send(isDraining ? 'hosts.resume' : 'hosts.drain', { name })}>
        {isDraining ? 'Resume' : 'Drain'}
      </Action>
      <Action run={(send) => send('hosts.add', { name, address, slots: slots.max ?? undefined })}>Check again</Action>
      <Action question={`Remove ${name}? ${REMOVAL}`} run={(send) => send('hosts.remove', { name })}>
        Remove
      </Action>
      {(state === 'away' || state === 'connecting') && (
        <Action
          look="danger"
          question={`Remove ${name} by force? ${FORCED_REMOVAL}`}
          run={(send) => send('hosts.remove', { name, force: true })}
        >
          Remove by force
        </Action>
      )}
    </div>
  );
}
