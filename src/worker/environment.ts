import { Registry } from '../engines/plugin-api/registry.ts';
import { Environments } from '../system/environments/environments.ts';
import type { Home } from '../system/home/paths.ts';

/** Runs on a host have the environment of a login shell there. Nothing of the daemon's comes along. */
export function environmentsOf(home: Home): Environments {
  return new Environments(
    home,
    new Registry().engines.flatMap(({ parentMarkers }) => parentMarkers),
  );
}
