import type { z } from 'zod';
import { orUndefined } from '../../lib/or-undefined.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../process/environment.ts';
import { runInTime } from '../process/time-limit.ts';
import type { NomadAddress } from './address.ts';
import { lastWords } from './route.ts';

const TIMEOUT_MS = 15_000;

/** Calls Nomad's API through the person's own `nomad`, which knows their token and certificates. */
export class NomadCli {
  /** The variables that say which cluster is meant. They hold no secret. */
  readonly target: Environment;
  private readonly env: Environment;

  constructor({ server, namespace, region }: NomadAddress, env: Environment) {
    const variables = {
      NOMAD_ADDR: server ?? (env.NOMAD_ADDR?.includes('@') ? undefined : env.NOMAD_ADDR),
      NOMAD_NAMESPACE: namespace ?? (env.NOMAD_NAMESPACE === '*' ? 'default' : env.NOMAD_NAMESPACE),
      NOMAD_REGION: region ?? env.NOMAD_REGION,
    };
    this.target = Object.fromEntries(
      Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    );
    this.env = { ...env, ...this.target };
  }

  /** The answer, or undefined if the job that the path names is not there. */
  async call<Answer>(
    method: string,
    path: string,
    schema: z.ZodType<Answer>,
    body?: object,
  ): Promise<Answer | undefined> {
    const { stdout, stderr, timedOut, code } = await runInTime(
      'nomad',
      ['operator', 'api', '-X', method, `/v1/${path}`],
      {
        env: this.env,
        extendEnv: false,
        cwd: '/',
        input: body ? JSON.stringify(body) : '',
        timeout: TIMEOUT_MS,
        killSignal: 'SIGKILL',
        reject: false,
      },
    );
    // The command succeeds whatever the server's status is. An error is plain text.
    const answer = schema.safeParse(orUndefined(() => JSON.parse(stdout)));
    if (answer.success) return answer.data;
    if (stdout === 'job not found') return undefined;
    throw new Refusal('unavailable', this.explain(timedOut ? 'i/o timeout' : `${code ?? ''}\n${stderr}\n${stdout}`));
  }

  /** One message with the cause and the fix. */
  explain(output: string): string {
    const server = this.target.NOMAD_ADDR ?? 'its usual address';
    if (/^(spawn nomad )?ENOENT$/m.test(output))
      return 'The nomad program is not installed on this machine. Install it, on your PATH.';
    if (/Permission denied\)?$|ACL token (not found|expired)/m.test(output)) {
      const rights = 'node:read, and list-jobs, read-job, submit-job, alloc-exec and alloc-node-exec in the namespace';
      return `Nomad denies permission. Set NOMAD_TOKEN to a token with ${rights}.`;
    }
    if (/x509|tls:|HTTPS (server|client)/.test(output))
      return `TLS with Nomad at ${server} failed (${lastWords(output)}). Check tls= in the address, NOMAD_CACERT and NOMAD_CLIENT_CERT.`;
    if (/dial tcp|dial unix|i\/o timeout|No cluster leader/.test(output))
      return `No Nomad server answers at ${server}. Check the address or NOMAD_ADDR, and that this works: nomad status`;
    const words = lastWords(output);
    return `${words ? `Nomad at ${server} failed (${words})` : 'The connection through Nomad ended'}. Look at: nomad status`;
  }
}
