import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { installed } from '../../src/install.ts';

/** The copy that `npm run test:full` has fetched, or else the system's. */
export function findProgram(name) {
  const fetched = installed('test', 'engines', 'node_modules', '.conda', name, 'bin', name);
  return existsSync(fetched) ? fetched : which.sync(name);
}

export function providePrograms(sandbox, ...names) {
  for (const name of names) symlinkSync(findProgram(name), join(sandbox.bin, name));
}

/** What package managers need to reach their registries from behind a proxy with a certificate of its own. */
export const REGISTRIES = Object.fromEntries(
  ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'PIP_CERT', 'NODE_EXTRA_CA_CERTS'].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]]] : [],
  ),
);

const SYSTEM_TRUST = '/etc/ssl/certs/java/cacerts';
/** The same for a Java that brings its own certificates. */
export const JAVA_TRUST = existsSync(SYSTEM_TRUST) ? `-Djavax.net.ssl.trustStore=${SYSTEM_TRUST}` : '';
