import { useEffect, useState } from 'react';
import { plural } from '../../../lib/text/quantities.ts';
import type { Output } from '../data/api.ts';
import { ofType, useLive } from '../data/live.ts';
import { currentSubscription, findObstacle, subscribe, unsubscribe } from '../data/push.ts';
import { Action, useAction } from '../parts/actions.tsx';
import { Fault, Loaded, Section } from '../parts/basics.tsx';
import { Choice } from '../parts/fields.tsx';

const isChange = ofType(/^config|^device/);

/** Web Push for the browser that shows it. */
export function Notifications() {
  const obstacle = useObstacle();
  const status = useLive('push.status', obstacle ? undefined : {}, isChange);
  return (
    <Section title="Notifications on this device">
      <div className="card">
        {obstacle ? <p role="status">{obstacle}</p> : <Loaded from={status}>{(now) => <Controls {...now} />}</Loaded>}
      </div>
    </Section>
  );
}

/** The permission is changed in the browser's own settings, so it is looked at again whenever the person comes back. */
function useObstacle(): string | undefined {
  const [obstacle, setObstacle] = useState(findObstacle);
  useEffect(() => {
    const look = () => setObstacle(findObstacle());
    addEventListener('focus', look);
    return () => removeEventListener('focus', look);
  }, []);
  return obstacle;
}

function Controls({ publicKey, waitSeconds, deviceId, subscription }: Output<'push.status'>) {
  const choosing = useAction();
  // The browser may have dropped a subscription that the daemon still has. Undefined until it has been asked.
  const [endpoint, setEndpoint] = useState<string | null>();
  useEffect(() => {
    currentSubscription().then(
      (own) => setEndpoint(own?.endpoint ?? null),
      () => setEndpoint(null),
    );
  }, []);
  if (endpoint === undefined) return null;

  const afterWait = waitSeconds > 0 ? `After ${plural(waitSeconds, 'second')} with no answer` : 'After the wait (none)';
  if (!deviceId || subscription?.endpoint !== endpoint)
    return (
      <>
        <p className="faint">Be told when something needs you, even while this page is closed. It takes no account.</p>
        <div className="row">
          <Action look="primary" run={async () => setEndpoint(await subscribe(publicKey, subscription?.when))}>
            Turn on notifications
          </Action>
        </div>
      </>
    );
  return (
    <>
      <Choice
        label="When to notify"
        options={['wait', 'now']}
        show={(when) => (when === 'now' ? 'At once' : afterWait)}
        value={subscription.when}
        onValue={(when) =>
          choosing.run((send) => send('push.choose', { id: deviceId, when: when === 'now' ? 'now' : 'wait' }))
        }
      />
      <Fault>{choosing.fault ?? (subscription.fault && `The last one was not delivered: ${subscription.fault}`)}</Fault>
      <div className="row">
        <Action run={(send) => send('notices.test', { deviceId })}>Send a test notification</Action>
        <Action run={() => unsubscribe(deviceId)}>Turn off</Action>
      </div>
    </>
  );
}
