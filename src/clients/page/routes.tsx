import { Link, Route, Switch } from 'wouter';
import { Empty, Row, View } from './parts/basics.tsx';
import { later } from './parts/later.tsx';
import { CheckIn } from './views/check-in.tsx';

/** The first four are always in reach of a thumb. A new view needs a row here and a route below. */
export const PLACES = [
  { name: 'Check-in', href: '/' },
  { name: 'Inbox', href: '/inbox' },
  { name: 'Board', href: '/board' },
  { name: 'Chat', href: '/chat' },
  { name: 'Routines', href: '/routines' },
  { name: 'Research', href: '/research' },
  { name: 'Agents', href: '/agents' },
  { name: 'Teams', href: '/teams' },
  { name: 'Wiki', href: '/wiki' },
  { name: 'Code', href: '/map' },
  { name: 'Documents', href: '/documents' },
  { name: 'Apps', href: '/apps' },
  { name: 'Files', href: '/files' },
  { name: 'Spend', href: '/spend' },
  { name: 'Settings', href: '/settings' },
];
export const IN_REACH = 4;

// The check-in loads nothing but itself.
const Inbox = later(async () => (await import('./views/inbox.tsx')).Inbox);
const OneDecision = later(async () => (await import('./views/inbox.tsx')).OneDecision);
const Board = later(async () => (await import('./views/board.tsx')).Board);
const NewJob = later(async () => (await import('./views/new-job.tsx')).NewJob);
const JobView = later(async () => (await import('./views/job/job.tsx')).JobView);
const Files = later(async () => (await import('./views/files/files.tsx')).Files);
const Routines = later(async () => (await import('./views/routines.tsx')).Routines);
const NewRoutine = later(async () => (await import('./views/routines.tsx')).NewRoutine);
const OneRoutine = later(async () => (await import('./views/routines.tsx')).OneRoutine);
const Threads = later(async () => (await import('./views/threads.tsx')).Threads);
const Library = later(async () => (await import('./views/library.tsx')).Library);
const Entry = later(async () => (await import('./views/library.tsx')).Entry);
const Teams = later(async () => (await import('./views/teams.tsx')).Teams);
const Workflow = later(async () => (await import('./views/workflows/workflow.tsx')).Workflow);
const WikiHome = later(async () => (await import('./views/wiki/home.tsx')).WikiHome);
const WikiPage = later(async () => (await import('./views/wiki/page.tsx')).WikiPage);
const CodeMap = later(async () => (await import('./views/map/map.tsx')).CodeMap);
const Documents = later(async () => (await import('./views/documents.tsx')).Documents);
const Gallery = later(async () => (await import('./views/apps/gallery.tsx')).Gallery);
const AppView = later(async () => (await import('./views/apps/app.tsx')).AppView);
const Spend = later(async () => (await import('./views/spend/spend.tsx')).Spend);
const Settings = later(async () => (await import('./views/settings.tsx')).Settings);

export function Routes() {
  return (
    <Switch>
      <Route path="/" component={CheckIn} />
      <Route path="/inbox" component={Inbox} />
      <Route path="/inbox/:id">{({ id }) => <OneDecision key={id} id={id} />}</Route>
      <Route path="/board" component={Board} />
      <Route path="/new" component={NewJob} />
      <Route path="/jobs/:id/:tab?">{({ id, tab }) => <JobView key={id} id={id} tab={tab} />}</Route>
      <Route path="/files" component={Files} />
      <Route path="/routines" component={Routines} />
      <Route path="/new-routine" component={NewRoutine} />
      <Route path="/routines/:name">{({ name }) => <OneRoutine key={name} name={name} />}</Route>
      <Route path="/chat">
        <Threads key="chat" kind="chat" />
      </Route>
      <Route path="/research">
        <Threads key="research" kind="research" />
      </Route>
      <Route path="/agents">
        <Library part="agents" />
      </Route>
      <Route path="/skills">
        <Library part="skills" />
      </Route>
      <Route path="/brain">
        <Library part="brain" />
      </Route>
      <Route path="/agents/:name">{({ name }) => <Entry key={name} shelf="agents" name={name} />}</Route>
      <Route path="/skills/:name">{({ name }) => <Entry key={name} shelf="skills" name={name} />}</Route>
      <Route path="/teams" component={Teams} />
      <Route path="/workflows/:name">{({ name }) => <Workflow key={name} name={name} />}</Route>
      <Route path="/wiki" component={WikiHome} />
      <Route path="/wiki/:id/:tab?">{({ id, tab }) => <WikiPage key={id} id={id} tab={tab} />}</Route>
      <Route path="/map" component={CodeMap} />
      <Route path="/documents" component={Documents} />
      <Route path="/apps" component={Gallery} />
      <Route path="/apps/:id/:tab?">{({ id, tab }) => <AppView key={id} id={id} tab={tab} />}</Route>
      <Route path="/spend" component={Spend} />
      <Route path="/settings" component={Settings} />
      <Route path="/more">
        <View title="More">
          {PLACES.slice(IN_REACH).map(({ name, href }) => (
            <Row key={href} href={href} title={name} />
          ))}
        </View>
      </Route>
      <Route>
        <View title="Not found">
          <Empty>
            There is nothing at this address. <Link href="/">Go to the check-in.</Link>
          </Empty>
        </View>
      </Route>
    </Switch>
  );
}
