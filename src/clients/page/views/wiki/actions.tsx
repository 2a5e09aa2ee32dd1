import { inTreeOrder } from '../../../../lib/markdown/wiki.ts';
import type { Page } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { ChoiceField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Action } from '../../parts/actions.tsx';
import { isWikiChange, NewPage } from './home.tsx';

export function PageActions({ page }: { page: Page }) {
  return (
    <details className="card">
      <summary>Add under it, move, attach or remove</summary>
      <NewPage label="The title of a page under this one" place={{ parent: page.id }} />
      <Move page={page} />
      <Attach page={page} />
      <Action
        look="danger"
        question="Remove this page? Its revisions stay."
        run={(send) => send('wiki.remove', { page: page.id })}
      >
        Remove the page
      </Action>
    </details>
  );
}

function Move({ page: { id, title, project, parentId, isGeneral } }: { page: Page }) {
  const all = useLive('wiki.list', { folder: project ?? undefined }, isWikiChange).value ?? [];
  const within = new Set([id]);
  const others = inTreeOrder(all.filter((one) => one.isGeneral === isGeneral)).filter((one) => {
    if (within.has(one.parentId ?? '')) within.add(one.id);
    return !within.has(one.id);
  });
  const names = new Map(others.map((one) => [one.id, `${'\u2003'.repeat(one.depth)}${one.title}`]));
  return (
    <Form
      id={`wiki move ${id}`}
      title={`The place of the wiki page ${title}`}
      label="Move it"
      isMinor
      saved={{ parent: parentId ?? '' }}
      submit={({ values, was, send }) =>
        send('wiki.move', { page: id, parent: values.parent || null, was: { parent: was.parent || null } })
      }
    >
      <ChoiceField
        label="Its parent"
        name="parent"
        none="none"
        options={[...names.keys()]}
        show={(option) => names.get(option) ?? option}
      />
    </Form>
  );
}

function Attach({ page: { id, title, project } }: { page: Page }) {
  const jobs = useLive('jobs.list', { folder: project ?? undefined, endedLimit: 0 }).value ?? [];
  const titles = new Map(jobs.map((job) => [job.id, job.title]));
  if (jobs.length === 0) return null;
  return (
    <Form
      id={`wiki attach ${id}`}
      title={`A job to read the wiki page ${title}`}
      label="Attach it"
      done="Its next run gets the page."
      isMinor
      blank={{ id: '' }}
      submit={({ values, send }) => send('wiki.attach', { page: id, ...values })}
    >
      <ChoiceField
        label="A job that should read it"
        name="id"
        required
        options={[...titles.keys()]}
        show={(option) => titles.get(option) ?? option}
      />
    </Form>
  );
}
