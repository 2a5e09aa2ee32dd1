import './apps.css';
import { Link } from 'wouter';
import { type App, call } from '../../data/api.ts';
import { saveAs } from '../../data/files.ts';
import { ofType, useLive } from '../../data/live.ts';
import { Action } from '../../parts/actions.tsx';
import { Empty, Fault, Loaded, Section, Tabs, View } from '../../parts/basics.tsx';
import { DecisionCard, useSeen } from '../../parts/decision/card.tsx';
import { Chart } from './chart.tsx';
import { List } from './list.tsx';
import { RequestForm } from './request.tsx';

const SETTINGS = 'app-settings';

export function AppView({ id, tab }: { id: string; tab?: string }) {
  const live = useLive('apps.get', { app: id }, ofType(/^app\.changed|^job\.state|^decision/));
  const app = live.value;
  const pending = useSeen(app?.decision ? [app.decision] : []);
  const entries = [...(app?.manifest.menu ?? []), { label: 'Settings', view: SETTINGS }];
  const shown = tab ?? entries[0]?.view;
  const view = app?.manifest.views.find(({ name }) => name === shown);
  return (
    <View title={app ? `${app.manifest.icon} ${app.name}` : 'App'} parent={{ name: 'the apps', href: '/apps' }}>
      {pending.map((decision) => (
        <DecisionCard key={decision.id} first={decision} />
      ))}
      <Loaded from={live.fault ? { fault: live.fault } : live}>
        {(known) => (
          <>
            <Fault>{known.fault}</Fault>
            <Tabs
              label="Its menu"
              tabs={entries.map((entry) => ({
                name: entry.label,
                href: `/apps/${id}/${entry.view}`,
                isShown: entry.view === shown,
              }))}
            />
            {view ? <Contents app={known} view={view} /> : <Settings app={known} />}
          </>
        )}
      </Loaded>
    </View>
  );
}

function Contents({ app, view }: { app: App; view: App['manifest']['views'][number] }) {
  if (!app.isOn) return <Empty>It is switched off, and keeps its rows.</Empty>;
  return view.kind === 'list' ? <List key={view.name} app={app} view={view} /> : <Chart app={app.id} view={view} />;
}

function Settings({ app: { id: app, isOn, manifest, grants, server, source } }: { app: App }) {
  const download = (withData: boolean) => () =>
    call('apps.export', { app, withData }).then(({ name, text }) => saveAs(name, new Blob([text])));
  return (
    <>
      {manifest.runtime === 'container' && (
        <div className="row">
          <Action
            question={server?.url ? undefined : "Run this app's code on your machine?"}
            run={(send) => send(server?.url ? 'apps.stop' : 'apps.start', { app })}
          >
            {server?.url ? 'Stop its code' : 'Start its code'}
          </Action>
          {server?.url && (
            <a href={server.url} target="_blank" rel="noreferrer">
              {server.url}
            </a>
          )}
          {server && <Link href={`/jobs/${server.jobId}`}>{server.reason ?? 'Its log'}</Link>}
        </div>
      )}
      <RequestForm
        id={`change app ${app}`}
        title={`A change to ${manifest.name}`}
        label="What should an agent change?"
        button="Change it"
        file={(request, send) => send('apps.change', { ...request, app })}
      />
      {manifest.scopes.length > 0 && (
        <Section title="What it asks for">
          {manifest.scopes.map((scope) => (
            <div key={scope} className="spread">
              <code>{scope}</code>
              <Action
                label={`${grants.includes(scope) ? 'Revoke' : 'Grant'} ${scope}`}
                run={(send) => send('apps.grant', { app, scope, isGranted: !grants.includes(scope) })}
              >
                {grants.includes(scope) ? 'Revoke' : 'Grant'}
              </Action>
            </div>
          ))}
        </Section>
      )}
      <Section title="Manage it">
        <div className="row">
          <Action question="Take back its newest change?" run={(send) => send('apps.undo', { app })}>
            Undo
          </Action>
          {source && (
            <Action question={`Update it from ${source}?`} run={(send) => send('apps.install', { folder: source })}>
              Update
            </Action>
          )}
          <Action run={download(true)}>Export with data</Action>
          <Action run={download(false)}>Export without</Action>
          <Action run={(send) => send('apps.switch', { app, isOn: !isOn })}>Switch it {isOn ? 'off' : 'on'}</Action>
          <Action look="danger" run={(send) => send('apps.uninstall', { app }).then(() => scrollTo(0, 0))}>
            Uninstall
          </Action>
        </div>
      </Section>
    </>
  );
}
