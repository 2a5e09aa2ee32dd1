import { join } from 'node:path';
import which from 'which';
import { parse } from 'yaml';
import { readIfFile } from '../../lib/read-if-file.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import type { Checkout } from '../../system/git/run.ts';

const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

/** The commands are ours or the person's. All that comes from the worktree reaches them in variables and files. */
export interface Recipe {
  command: string;
  /** A container outlives the program that started it. */
  finally?: string;
  /** Docker needs its socket, and does what the worktree's files say. */
  leavesSandbox?: boolean;
  /** For the file that `MUXCREW_PORTS` names. */
  ports?: string;
}

interface Served extends Checkout {
  id: string;
  dev?: string;
  port: number;
}

/** How a job's files are served: by the `dev` setting, a dev script, a compose file or a Dockerfile. */
export function recipeFor({ id, dev, path, env, port }: Served, dockerOptions = ''): Recipe {
  if (dev?.trim()) return { command: dev };
  const read = (name: string) => {
    const bytes = readIfFile(join(path, name));
    return bytes && new TextDecoder().decode(bytes);
  };
  const script = (parseObject(read('package.json') ?? '')?.scripts as { dev?: unknown } | undefined)?.dev;
  if (typeof script === 'string') return { command: `npm run dev${flagsFor(script)}` };

  const [compose, dockerfile] = [COMPOSE_FILES.find((name) => read(name) !== undefined), read('Dockerfile')];
  const advice = "Say how to serve it: muxcrew config set --project dev 'COMMAND --port $PORT'";
  if (!compose && dockerfile === undefined)
    throw new Refusal('missing', `This project has no dev script, compose file or Dockerfile. ${advice}`);
  if (!which.sync('docker', { path: env.PATH, nothrow: true }))
    throw new Refusal('unavailable', `Its ${compose ?? 'Dockerfile'} needs Docker, which is not installed. ${advice}`);

  const name = `muxcrew-${id}`;
  if (compose) {
    const project = `docker compose -p ${name} -f ${compose} -f "$MUXCREW_PORTS"`;
    return {
      command: `${project} up --build`,
      finally: `${project} down --timeout 1`,
      leavesSandbox: true,
      ports: portsFor(compose, read(compose) ?? '', port),
    };
  }
  const exposed = [...(dockerfile ?? '').matchAll(/^[ \t]*EXPOSE[ \t]+(\d+)/gim)].at(-1)?.[1] ?? port;
  return {
    command: `docker build -t ${name} . && docker run --rm ${dockerOptions}--name ${name} -e PORT=${exposed} -p 127.0.0.1:${port}:${exposed} ${name}`,
    finally: `docker rm --force ${name}`,
    leavesSandbox: true,
  };
}

/** These servers do not read PORT and HOST. */
function flagsFor(script: string): string {
  if (/^(vite|astro dev)\b[^;&|]*$/.test(script)) return ' -- --port $PORT --host $HOST';
  return /^next dev\b[^;&|]*$/.test(script) ? ' -- --port $PORT --hostname $HOST' : '';
}

type Port = string | number | { target: string | number };

/** The first service that is built here and has a port gets the job's. No other is published, so that jobs never clash. */
function portsFor(file: string, text: string, port: number): string {
  let services: [string, { ports?: Port[]; build?: unknown } | null][];
  try {
    services = Object.entries(parse(text, { merge: true, logLevel: 'error' }).services);
  } catch (error) {
    throw new Refusal('invalid', `${file} cannot be read: ${messageOf(error)}`);
  }
  const published = services.filter(([, service]) => service?.ports?.length);
  const [main, { ports: [first] = [] } = {}] = (published.find(([, service]) => service?.build) ??
    published[0] ??
    []) as [string?, { ports?: Port[] }?];
  const target = /(\d+)\}?(\/tcp)?$/.exec(String(typeof first === 'object' ? first.target : first))?.[1];
  if (!target) throw new Refusal('invalid', `No service in ${file} publishes a TCP port. Add one, or set dev.`);
  const lines = services.map(
    ([name]) =>
      `  ${JSON.stringify(name)}:\n    container_name: !reset null\n    ports: !override [${name === main ? `"127.0.0.1:${port}:${target}"` : ''}]\n`,
  );
  return `services:\n${lines.join('')}`;
}
