import { useMemo } from 'react';
import { Link, useLocation } from 'wouter';
import type { Page } from '../../data/api.ts';
import { never, ofType, useLive } from '../../data/live.ts';
import { to } from '../../data/url.ts';
import { Action } from '../../parts/actions.tsx';
import { Ago, Loaded, Notes, Section, Tabs, View } from '../../parts/basics.tsx';
import { DecisionCard, useSeen } from '../../parts/decision/card.tsx';
import { lazy } from '../../parts/lazy.tsx';
import { PageActions } from './actions.tsx';
import { History } from './history.tsx';
import { Tree } from './home.tsx';
import { renderPage } from './render.ts';

const Editing = lazy(async () => (await import('./editing.tsx')).Editing);

export function WikiPage({ id, tab = 'read' }: { id: string; tab?: string }) {
  const live = useLive('wiki.get', { page: id }, ofType(/^wiki|^decision/));
  const tabs = ['read', 'edit', 'history'].map((name) => ({
    name,
    href: `/wiki/${id}${name === 'read' ? '' : `/${name}`}`,
    isShown: name === tab,
  }));
  return (
    <View title={live.value?.title ?? 'Wiki'}>
      <Loaded from={live}>
        {(page) => (
          <>
            <nav aria-label="Breadcrumbs" className="faint">
              <Link href={to('/wiki', { project: page.project ?? 'none' })}>Wiki</Link>
              {page.breadcrumbs.map((one) => (
                <span key={one.id}>
                  {' '}
                  / <Link href={`/wiki/${one.id}`}>{one.title}</Link>
                </span>
              ))}
              {` / @${page.name}`}
            </nav>
            <Tabs label="This page" tabs={tabs} />
            {tab === 'edit' && <Editing page={page} />}
            {tab === 'history' && <History page={page} />}
            {tab !== 'edit' && tab !== 'history' && <Reading page={page} />}
          </>
        )}
      </Loaded>
    </View>
  );
}

function Reading({ page }: { page: Page }) {
  const { id, text, state, shown, children, backlinks } = page;
  const [, navigate] = useLocation();
  const links = JSON.stringify(page.links);
  const { nodes, headings } = useMemo(
    () => renderPage({ text, links: JSON.parse(links) }, navigate),
    [text, links, navigate],
  );
  return (
    <>
      {state === 'unreviewed' && (
        <Notes texts={['An agent has proposed this page, and nobody has approved it.']} look="warn" />
      )}
      {state === 'removed' && (
        <p className="warn">
          This page was removed.{' '}
          {page.revision !== null && <Action run={(send) => send('wiki.restore', { page: id })}>Bring it back</Action>}
        </p>
      )}
      {useSeen(page.proposals.map((one) => ({ id: one }))).map((one) => (
        <Proposal key={one.id} id={one.id} />
      ))}
      {headings.length > 1 && (
        <details className="card" open>
          <summary>Contents</summary>
          <ul className="tree">
            {headings.map((one) => (
              <li key={one.id} className={one.isMinor ? 'minor' : undefined}>
                <a href={`#${one.id}`}>{one.title}</a>
              </li>
            ))}
          </ul>
        </details>
      )}
      <article
        className="prose wiki"
        ref={(article) => void (article?.firstChild !== nodes[0] && article?.replaceChildren(...nodes))}
      />
      <p className="faint">
        Revision {shown.number}, by {shown.by === 'agent' ? `the agent ${shown.author}` : shown.author},{' '}
        <Ago moment={shown.createdAt} />
      </p>
      {children.length > 0 && (
        <Section title="Under this page">
          <Tree pages={children} />
        </Section>
      )}
      {backlinks.length > 0 && (
        <Section title="Linked from">
          <Tree pages={backlinks.map((one) => ({ ...one, parentId: null }))} />
        </Section>
      )}
      {state !== 'removed' && <PageActions page={page} />}
    </>
  );
}

function Proposal({ id }: { id: string }) {
  return (
    <Loaded from={useLive('decisions.get', { id }, never)}>{(decision) => <DecisionCard first={decision} />}</Loaded>
  );
}
