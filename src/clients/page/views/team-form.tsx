import './team-form.css';
import { PATTERNS } from '../../../core/config/patterns.ts';
import type { Choices } from '../../shared/setting-keys.ts';
import type { Output } from '../data/api.ts';
import { wordFor } from '../data/words.ts';
import { useField } from '../form/field.ts';
import { ChoiceField, NameField, TextField, withoutEmpty } from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { SaveAnyway, WorkerFields } from '../form/worker-fields.tsx';
import { Button, Fault } from '../parts/basics.tsx';

type Team = Output<'teams.save'>;
type Values = ReturnType<typeof valuesOf>;

const NOBODY = { name: '', role: '', agent: '', engine: '', tier: '', model: '' };
const BLANK: Team = { name: '', pattern: 'crew', leader: '', members: [{ name: 'lead' }, { name: 'coder' }] };

const valuesOf = ({ members, ...team }: Team) => ({ ...team, members: members.map((one) => ({ ...NOBODY, ...one })) });

function toInput({ pattern, leader, members }: Partial<Values>) {
  return {
    pattern,
    leader: leader === '' ? null : leader,
    members: members?.map((one) => ({
      ...withoutEmpty({ ...one, role: one.role.trim() }),
      name: one.name.trim(),
    })) as Team['members'],
  };
}

/** With no team, it makes a new one. */
export function TeamForm({ folder, team, choices }: { folder: string; team?: Team; choices: Choices }) {
  return (
    <Form
      id={team ? `team ${folder} ${team.name}` : `new team ${folder}`}
      title={team ? `The team ${team.name}` : 'A new team'}
      label={team ? 'Save' : 'Add the team'}
      {...(team ? { saved: valuesOf(team) } : { blank: valuesOf(BLANK) })}
      submit={({ values, was, changed, send, button }) =>
        send('teams.save', {
          ...{ folder, name: values.name.trim(), force: button === 'force' },
          ...(team ? { ...toInput(changed), was: toInput(was) } : { ...toInput(values), isNew: true }),
        })
      }
      tools={<SaveAnyway />}
    >
      {({ members }: Values) => (
        <>
          <div className="options">
            {!team && <NameField label="The team's name" name="name" />}
            <ChoiceField label="Pattern" name="pattern" options={PATTERNS} show={wordFor} />
            <ChoiceField
              label="Leader"
              name="leader"
              none="the first"
              options={[...new Set(members.flatMap(({ name }) => name.trim() || []))]}
            />
          </div>
          <Members members={members} choices={choices} />
        </>
      )}
    </Form>
  );
}

function Members({ members, choices }: { members: Values['members']; choices: Choices }) {
  const { set, fault } = useField<Values['members']>('members', { label: 'Members' });
  return (
    <>
      {members.map((member, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a member's fields are named by its place.
        <fieldset key={`${at} of ${members.length}`} className="member" aria-label={`Seat ${at + 1}`}>
          <div className="options">
            <NameField label={`Member ${at + 1}`} name={`members.${at}.name`} />
            <TextField label="Role" name={`members.${at}.role`} placeholder="such as coder" />
            <WorkerFields choices={choices} worker={member} prefix={`members.${at}.`} />
          </div>
          {members.length > 2 && (
            <div className="row">
              <Button className="quiet danger" onClick={() => set(members.toSpliced(at, 1))}>
                Remove member {at + 1}
              </Button>
            </div>
          )}
        </fieldset>
      ))}
      <Fault>{fault}</Fault>
      <Button onClick={() => set([...members, { ...NOBODY }] as Values['members'])}>One more member</Button>
    </>
  );
}
