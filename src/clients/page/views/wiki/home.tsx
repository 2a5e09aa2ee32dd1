import { BookOpen, FileText } from 'lucide-react';
import './wiki.css';
import { Link, useLocation } from 'wouter';
import { MOST_PAGES_FOUND } from '../../../../lib/markdown/wiki.ts';
import type { Output } from '../../data/api.ts';
import { ofType, useLive } from '../../data/live.ts';
import { useParameter } from '../../data/url.ts';
import { TextField, withoutEmpty } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { AgentFields } from '../../form/pickers.tsx';
import { Badge, Empty, Loaded, LoadedList, Row, Section, View } from '../../parts/basics.tsx';
import { Text, useProject } from '../../parts/fields.tsx';

type Page = Output<'wiki.list'>[number];

export const isWikiChange = ofType(/^wiki/);

export function WikiHome() {
  const { folder, picker } = useProject('none');
  const [query = '', setQuery] = useParameter('q');
  const [, navigate] = useLocation();
  const pages = useLive('wiki.list', { folder, withRemoved: true }, isWikiChange);
  const found = useLive('wiki.search', query.trim() ? { folder, query } : undefined, isWikiChange);
  return (
    <View title="Wiki" tools={picker}>
      <Text label="Search the pages" type="search" value={query} onValue={setQuery} />
      {query.trim() ? (
        <LoadedList from={found} whenEmpty="No page has those words.">
          {({ id, title, excerpt }) => (
            <Row key={id} href={`/wiki/${id}`} title={title}>
              {excerpt}
            </Row>
          )}
        </LoadedList>
      ) : (
        <Loaded from={pages}>{(all) => <Spaces all={all} />}</Loaded>
      )}
      {found.value?.length === MOST_PAGES_FOUND && (
        <p className="faint">These are the best {MOST_PAGES_FOUND}. Add a word to find others.</p>
      )}
      <NewPage label="The title of a new page" place={{ folder }} />
      {folder && (
        <details className="card">
          <summary>Have an agent write one</summary>
          <Form
            id={`wiki write ${folder}`}
            title="A topic for an agent's wiki page"
            label="Write it"
            blank={{ topic: '', engine: '', tier: '', agent: '' }}
            submit={async ({ values: { topic, ...who }, send }) =>
              navigate(`/jobs/${(await send('wiki.write', { ...withoutEmpty(who as object), folder, topic })).id}`)
            }
          >
            <TextField label="Its topic" name="topic" required />
            <div className="options">
              <AgentFields folder={folder} />
            </div>
          </Form>
        </details>
      )}
    </View>
  );
}

export function NewPage({ label, place }: { label: string; place: { folder?: string; parent?: string } }) {
  const [, navigate] = useLocation();
  return (
    <Form
      id={`wiki new ${place.parent ?? place.folder ?? 'general'}`}
      title="A new wiki page"
      label="Add the page"
      blank={{ title: '' }}
      submit={async ({ values, send }) =>
        navigate(`/wiki/${(await send('wiki.create', { ...place, ...values })).id}/edit`)
      }
    >
      <TextField label={label} name="title" required />
    </Form>
  );
}

function Spaces({ all }: { all: Page[] }) {
  const [kept, removed] = [
    all.filter(({ state }) => state !== 'removed'),
    all.filter(({ state }) => state === 'removed'),
  ];
  const spaces = Object.entries({
    'This project': kept.filter((page) => !page.isGeneral),
    General: kept.filter((page) => page.isGeneral),
  });
  return (
    <>
      {kept.length === 0 && (
        <Empty icon={BookOpen} title="No pages yet.">
          Pages are for you and your agents to read and to link.
        </Empty>
      )}
      {spaces.map(
        ([title, pages]) =>
          pages.length > 0 && (
            <Section key={title} title={title}>
              <div className="card">
                <Tree pages={pages} />
              </div>
            </Section>
          ),
      )}
      {removed.length > 0 && (
        <details className="more">
          <summary>Removed</summary>
          <Tree pages={removed} />
        </details>
      )}
    </>
  );
}

export function Tree({ pages, parent }: { pages: Page[]; parent?: string }) {
  const own = pages.filter(({ parentId }) => (parent ? parentId === parent : pages.every(({ id }) => id !== parentId)));
  if (own.length === 0) return null;
  return (
    <ul className="tree">
      {own.map(({ id, title, state }) => (
        <li key={id}>
          <Link href={`/wiki/${id}`}>
            <FileText />
            {title}
          </Link>{' '}
          {state === 'unreviewed' && <Badge>{state}</Badge>}
          <Tree pages={pages} parent={id} />
        </li>
      ))}
    </ul>
  );
}
