import { Component, type ReactNode, useEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { plural } from '../../lib/text/quantities.ts';
import { hasToken, pair, SIGNED_OUT } from './data/api.ts';
import { useIsAway } from './data/live.ts';
import { useDraftsOutOfSight } from './form/drafts.ts';
import { TextField } from './form/fields.tsx';
import { Form } from './form/form.tsx';
import { Brand, Navigation } from './navigation.tsx';
import { Button, Fault, NotLoaded, View } from './parts/basics.tsx';
import { Routes } from './routes.tsx';

export function App({ pairingFault }: { pairingFault?: string }) {
  const [isSignedIn, setIsSignedIn] = useState(hasToken);
  useEffect(() => addEventListener(SIGNED_OUT, () => setIsSignedIn(false)), []);
  if (isSignedIn) return <Frame />;
  return (
    <main className="sign-in">
      <Brand />
      <View title="Sign in">
        <p>
          On the machine that runs muxcrew, run <code>muxcrew phone</code>. Then scan its QR code, or type its code
          here.
        </p>
        <Fault>{pairingFault}</Fault>
        <Form
          id="sign in"
          title="Sign in"
          label="Sign in"
          keeps="nothing"
          blank={{ code: '' }}
          submit={({ values }) => pair(values.code).then(() => setIsSignedIn(true))}
        >
          <TextField label="Code" name="code" required autoComplete="one-time-code" />
        </Form>
      </View>
    </main>
  );
}

function Frame() {
  const isAway = useIsAway();
  const [path] = useLocation();
  // biome-ignore lint/correctness/useExhaustiveDependencies: each address starts at its top.
  useEffect(() => void scrollTo(0, 0), [path]);
  return (
    <>
      <Navigation />
      <main>
        <output className={isAway ? 'banner' : 'unseen'}>{isAway && 'Reconnecting… Agents go on.'}</output>
        {path !== '/drafts' && <DraftsNotice />}
        <ErrorBoundary key={path.split('/', 3).join()} isAway={isAway}>
          <Routes />
        </ErrorBoundary>
      </main>
    </>
  );
}

function DraftsNotice() {
  const drafts = useDraftsOutOfSight();
  const what = drafts.length === 1 ? drafts[0]?.title : plural(drafts.length, 'draft');
  return (
    drafts.length > 0 && (
      <Link href="/drafts" className="drafts-notice">
        <span className="one-line">Not sent or saved: {what}</span>
      </Link>
    )
  );
}

/** A view that cannot be fetched or drawn, as after an upgrade, leaves the navigation working. */
class ErrorBoundary extends Component<{ children: ReactNode; isAway: boolean }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError({ message }: Error) {
    return { fault: message };
  }

  override componentDidUpdate(before: { isAway: boolean }): void {
    // A browser does not fetch a script again once that has failed.
    if (this.state.fault && before.isAway && !this.props.isAway) location.reload();
  }

  override render(): ReactNode {
    if (!this.state.fault) return this.props.children;
    return (
      <View title="This view did not load">
        <NotLoaded
          fault={
            this.props.isAway ? 'It loads as soon as muxcrew is back.' : 'muxcrew may have been upgraded. Agents go on.'
          }
        >
          <Button className="primary" onClick={() => location.reload()}>
            Load the page again
          </Button>
          <details className="more">
            <summary>Details</summary>
            <pre>{this.state.fault}</pre>
          </details>
        </NotLoaded>
      </View>
    );
  }
}
