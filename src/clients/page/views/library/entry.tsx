import { useLocation } from 'wouter';
import { ofType, useLive } from '../../data/live.ts';
import type { Send } from '../../data/send.ts';
import { to, useParameter } from '../../data/url.ts';
import { capitalized } from '../../data/words.ts';
import { dropDraft } from '../../form/drafts.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Action } from '../../parts/actions.tsx';
import { Loaded, View } from '../../parts/basics.tsx';
import type { Kind } from './library.tsx';
import { Memories } from './notes.tsx';

/** The file of one agent or skill. */
export function Entry({ kind, name }: { kind: Kind; name: string }) {
  const [[folder], [, navigate]] = [useParameter('project'), useLocation()];
  const [which, id] = [{ folder, name }, `${kind} ${folder} ${name}`];
  const source = useLive(`${kind}.source`, which, ofType(/^library/));
  const list = to(`/${kind}`, { project: folder });
  async function remove(send: Send): Promise<void> {
    await send(`${kind}.remove`, which);
    dropDraft(id);
    navigate(list);
  }
  const removal = source.value?.path && (
    <Action look="danger" question={`Delete ${source.value.path}?`} run={remove}>
      Remove
    </Action>
  );
  return (
    <View title={name} parent={{ name: `the ${kind}`, href: list }} tools={removal}>
      <Loaded from={source}>
        {({ path, text }) => (
          <Form
            id={id}
            title={`${capitalized(kind.slice(0, -1))} ${name}`}
            saved={{ text }}
            label="Save"
            submit={async ({ values, was, send }) => {
              const item = await send(`${kind}.save`, { ...which, ...values, was: was.text });
              const address = to(`/${kind}/${encodeURIComponent(item.name)}`, { project: folder });
              if (item.name !== name) navigate(address, { replace: true });
            }}
          >
            <TextAreaField
              label={path ?? 'A new file, for all your projects'}
              name="text"
              className="code"
              rows={16}
              autoCapitalize="off"
              required
            />
          </Form>
        )}
      </Loaded>
      {kind === 'agents' && <Memories {...which} />}
    </View>
  );
}
