import { type ComponentType, useEffect, useState } from 'react';
import { Loading } from './basics.tsx';

/** A component that is fetched when first drawn. React's own `lazy` holds each one back for 300 ms. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let Fetched: ComponentType<Props> | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: like `lazy`, it is called once, at the top of a module.
  return function Lazy(props: Props) {
    const [ending, setEnding] = useState<{ fault?: unknown }>();
    useEffect(() => {
      if (Fetched) return;
      load().then(
        (component) => {
          Fetched = component;
          setEnding({});
        },
        (fault) => setEnding({ fault }),
      );
    }, []);
    if (ending?.fault) throw ending.fault;
    return Fetched ? (
      <Fetched {...props} />
    ) : (
      <div className="view">
        <Loading />
      </div>
    );
  };
}
