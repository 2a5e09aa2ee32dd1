// Where Maven keeps what it downloads and installs. From version 3.9 on, it can read further repositories: its "tail".
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from './environment.ts';

function personsRepository({ HOME = '', MAVEN_ARGS = '', MAVEN_OPTS = '' }: Environment): string {
  const file = join(HOME, '.m2', 'settings.xml');
  const settings = existsSync(file) ? readFileSync(file, 'utf8').replace(/<!--.*?-->/gs, '') : '';
  const named =
    /-Dmaven\.repo\.local=(\S+)/.exec(`${MAVEN_ARGS} ${MAVEN_OPTS}`) ?? /<localRepository>([^<]+)/.exec(settings);
  return named?.[1]?.trim().replace(/^\$\{(user\.home|env\.HOME)\}/, HOME) ?? join(HOME, '.m2', 'repository');
}

/** Maven's script splits its arguments at spaces. All but the first few 3.9 releases can take such a path from a variable. */
const flag = (key: string, path: string, variable: string) =>
  `-Dmaven.repo.${key}=${/[\s*?[]/.test(path) ? `\${env.${variable}}` : path}`;

function repositories(env: Environment, own: string, tail: string): Environment {
  const flags = [flag('local', own, 'MUXCREW_MAVEN_OWN'), flag('local.tail', tail, 'MUXCREW_MAVEN_SHARED')];
  const given = (env.MAVEN_ARGS ?? '').replace(/-Dmaven\.repo\.local(\.tail)?=\S+/g, '');
  return { MUXCREW_MAVEN_OWN: own, MUXCREW_MAVEN_SHARED: tail, MAVEN_ARGS: [given, ...flags].join(' ').trim() };
}

/** Maven writes to `own`, and reads the repositories that it had before too. One older than 3.9 ignores these. */
export function mavenVariables(env: Environment, own: string): Environment {
  const { MUXCREW_MAVEN_OWN: cache, MUXCREW_MAVEN_SHARED: tail } = env;
  return repositories(env, own, cache && tail ? `${cache},${tail}` : personsRepository(env));
}

/** The same for a cache, to which an older Maven must write too. */
export function mavenCacheVariables(env: Environment, cache: string): Environment {
  const options = `${env.MAVEN_OPTS ?? ''} ${flag('local', cache, 'MUXCREW_MAVEN_CACHE')}`.trim();
  return { ...repositories(env, cache, personsRepository(env)), MUXCREW_MAVEN_CACHE: cache, MAVEN_OPTS: options };
}
