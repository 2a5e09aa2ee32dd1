import { Component, type ReactNode, useEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { hasToken, pair, SIGNED_OUT } from './data/api.ts';
import { ofType, useIsAway, useLive } from './data/live.ts';
import { Form } from './parts/actions.tsx';
import { Button, Fault, View } from './parts/basics.tsx';
import { Text } from './parts/fields.tsx';
import { PLACES, Routes, TAB_BAR_COUNT } from './routes.tsx';

export function App({ pairingFault }: { pairingFault?: string }) {
  const [isSignedIn, setIsSignedIn] = useState(hasToken);
  useEffect(() => addEventListener(SIGNED_OUT, () => setIsSignedIn(false)), []);
  if (isSignedIn) return <Frame />;
  return (
    <main>
      <View title="Sign in">
        <p>
          On the machine that runs muxcrew, run <code>muxcrew phone</code>. Then scan its QR code, or type its code
          here.
        </p>
        <Fault>{pairingFault}</Fault>
        <Form label="Sign in" submit={({ code = '' }) => pair(code).then(() => setIsSignedIn(true))}>
          <Text label="Code" name="code" required autoComplete="one-time-code" />
        </Form>
      </View>
    </main>
  );
}

function Frame() {
  const isAway = useIsAway();
  const [path] = useLocation();
  const waiting = useLive('crew.glance', {}, ofType(/^decision/)).value?.inbox ?? 0;
  // biome-ignore lint/correctness/useExhaustiveDependencies: each address starts at its top.
  useEffect(() => void scrollTo(0, 0), [path]);
  const isAt = (href: string) => path === href || path.startsWith(`${href}/`);
  const isBehindMore = PLACES.slice(TAB_BAR_COUNT).some(({ href }) => isAt(href));
  const link = (name: string, href: string, className?: string) => (
    <Link
      key={href}
      href={href}
      className={className}
      aria-current={isAt(href) || (href === '/more' && isBehindMore) ? 'page' : undefined}
    >
      {name} {href === '/inbox' && waiting > 0 && <span className="count">{waiting}</span>}
    </Link>
  );
  return (
    <>
      <nav className="places" aria-label="Main">
        {PLACES.map(({ name, href }, index) => link(name, href, index < TAB_BAR_COUNT ? undefined : 'on-desktop'))}
        {link('More', '/more', 'on-phone')}
      </nav>
      <main>
        <output className={isAway ? 'banner' : 'unseen'}>{isAway && 'Reconnecting… Agents go on.'}</output>
        <ErrorBoundary key={path.split('/', 3).join()}>
          <Routes />
        </ErrorBoundary>
      </main>
    </>
  );
}

/** A view that cannot be fetched or drawn, as after an upgrade, leaves the navigation working. */
class ErrorBoundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError({ message }: Error) {
    return { fault: message };
  }

  override render(): ReactNode {
    if (!this.state.fault) return this.props.children;
    return (
      <View title="This view did not load">
        <Fault>{this.state.fault}</Fault>
        <Button onClick={() => location.reload()}>Load the page again</Button>
      </View>
    );
  }
}
