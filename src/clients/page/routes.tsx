import { Compass } from 'lucide-react';
import { Link, Route, Switch } from 'wouter';
import { More } from './navigation.tsx';
import { Empty, View } from './parts/basics.tsx';
import { lazy } from './parts/lazy.tsx';
import { CheckIn } from './views/check-in.tsx';

// The check-in loads nothing but itself.
const Inbox = lazy(async () => (await import('./views/inbox.tsx')).Inbox);
const OneDecision = lazy(async () => (await import('./views/inbox.tsx')).OneDecision);
const Board = lazy(async () => (await import('./views/board.tsx')).Board);
const NewJob = lazy(async () => (await import('./views/new-job.tsx')).NewJob);
const JobView = lazy(async () => (await import('./views/job/job.tsx')).JobView);
const Files = lazy(async () => (await import('./views/files/files.tsx')).Files);
const Routines = lazy(async () => (await import('./views/routines.tsx')).Routines);
const NewRoutine = lazy(async () => (await import('./views/routines.tsx')).NewRoutine);
const OneRoutine = lazy(async () => (await import('./views/routines.tsx')).OneRoutine);
const Threads = lazy(async () => (await import('./views/threads.tsx')).Threads);
const Library = lazy(async () => (await import('./views/library/library.tsx')).Library);
const Entry = lazy(async () => (await import('./views/library/entry.tsx')).Entry);
const Teams = lazy(async () => (await import('./views/teams.tsx')).Teams);
const Workflow = lazy(async () => (await import('./views/workflows/workflow.tsx')).Workflow);
const WikiHome = lazy(async () => (await import('./views/wiki/home.tsx')).WikiHome);
const WikiPage = lazy(async () => (await import('./views/wiki/page.tsx')).WikiPage);
const CodeMap = lazy(async () => (await import('./views/map/map.tsx')).CodeMap);
const Documents = lazy(async () => (await import('./views/documents.tsx')).Documents);
const Gallery = lazy(async () => (await import('./views/apps/gallery.tsx')).Gallery);
const AppView = lazy(async () => (await import('./views/apps/app.tsx')).AppView);
const Spend = lazy(async () => (await import('./views/spend/spend.tsx')).Spend);
const Drafts = lazy(async () => (await import('./views/drafts.tsx')).Drafts);
const Settings = lazy(async () => (await import('./views/settings.tsx')).Settings);

/** A new view needs a route here, and a place in navigation.tsx. */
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
      <Route path="/agents/:name">{({ name }) => <Entry key={name} kind="agents" name={name} />}</Route>
      <Route path="/skills/:name">{({ name }) => <Entry key={name} kind="skills" name={name} />}</Route>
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
      <Route path="/drafts" component={Drafts} />
      <Route path="/more" component={More} />
      <Route>
        <View title="Not found">
          <Empty icon={Compass} title="There is nothing at this address.">
            <Link href="/">Go to the check-in</Link>
          </Empty>
        </View>
      </Route>
    </Switch>
  );
}
