// The hosts from which a project's packages come.

import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../lib/or-undefined.ts';
import { isInside } from '../home/inside.ts';
import type { Environment } from '../process/environment.ts';
import { hostKeyOf } from './hosts.ts';
import { type SandboxSpec, type SandboxWorktree, worktreesIn } from './spec.ts';

/** Where the tools go when nothing tells them otherwise. */
export const USUAL_REGISTRIES = `
  registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io
  pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
  index.crates.io static.crates.io static.rust-lang.org proxy.golang.org sum.golang.org
  repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
  rubygems.org index.rubygems.org repo.packagist.org api.nuget.org repo.hex.pm builds.hex.pm pub.dev`
  .trim()
  .split(/\s+/);

/** Files of a project, each with the start of the lines that name a source. Others name homepages and sponsors. */
const PROJECT_FILES: [names: string, line: string][] = [
  ['package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml', '(resolved|tarball|resolution)"?:? '],
  ['.npmrc .yarnrc .yarnrc.yml bunfig.toml bun.lock', ''],
  [
    'uv.lock poetry.lock pdm.lock Pipfile Pipfile.lock uv.toml Cargo.lock .cargo/config.toml',
    '(url|registry|source|index|git)"? ?[=:]',
  ],
  ['pyproject.toml', '(^url|index-url|git) ?='],
  ['requirements*.txt requirements/*.txt', '^[^#]*://'],
  ['Gemfile Gemfile.lock', '(source|remote:) '],
  ['composer.lock', '"url": "[^"]*(zip|\\.git)'],
  ['*.gradle *.gradle.kts *-wrapper.properties', '(url|Url|maven)[ =(]'],
  ['.pre-commit-config.yaml .gitmodules', '(repo:|url =)'],
];

const PERSONS_FILES = `
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc
  .config/pypoetry/config.toml .cargo/config .cargo/config.toml .config/go/env .m2/settings.xml .gradle/init.gradle .gemrc`
  .trim()
  .split(/\s+/);
const VARIABLES =
  /^(npm_config_.*registry|(YARN|COREPACK|BUN)_.*REGISTRY.*|(PIP|UV)_.*INDEX.*|GOPROXY|CARGO_REGISTRIES_.*_INDEX)$/i;

export function hostsIn(text: string): string[] {
  const addresses = text
    .replaceAll('\\:', ':')
    .matchAll(/^[ \t]*[#;].*|(https?:\/\/)(?:[^\s/@"']*@)?([\w.-]+(?::\d+)?)/gm);
  const keys = Array.from(addresses, ([, scheme, host]) => (scheme && hostKeyOf(scheme + host)) || []).flat();
  // Clouds hand out their machines' keys on a link-local address.
  return [...new Set(keys)].filter((key) => !/^169\.254\.|^metadata(\.google|:|$)/.test(key));
}

export async function namedRegistries(spec: SandboxSpec, env: Environment): Promise<string[]> {
  const named = await Promise.all(worktreesIn(spec).map((one) => projectsRegistries(one, env)));
  return [...named.flat(), ...personsRegistries(env)];
}

/** They are read from a commit of its base, so an agent cannot add one. */
async function projectsRegistries({ root, lockfiles }: SandboxWorktree, env: Environment): Promise<string[]> {
  if (!lockfiles) return [];
  const { repo, ref } = lockfiles;
  const search = (names: string, line: string) =>
    new Promise<string>((resolve) => {
      const paths = names.split(' ').map((name) => `:(glob)**/${name}`);
      const args = [
        'grep',
        '-h',
        '-I',
        '-E',
        '--no-color',
        '--no-line-number',
        '--no-column',
        '-e',
        line,
        ref,
        '--',
        ...paths,
      ];
      execFile('git', args, { cwd: repo, env, maxBuffer: 200_000_000 }, (_error, stdout) => resolve(stdout));
    });
  const [poms, ...lines] = await Promise.all([search('pom.xml', ''), ...PROJECT_FILES.map((one) => search(...one))]);
  const repositories = poms?.match(/<(pluginR|r)epositories>.*?<\/\1epositories>/gs) ?? [];
  // In place, the checkout's file is the agent's to write.
  const ignored = isInside(repo, root) ? '' : (orUndefined(() => readFileSync(join(repo, '.npmrc'), 'utf8')) ?? '');
  return hostsIn([...lines, ...repositories, ignored].join('\n'));
}

function personsRegistries(env: Environment): string[] {
  const files = [...PERSONS_FILES.map((name) => join(env.HOME ?? '', name)), '/etc/pip.conf'];
  const own = files.map(
    (file) => orUndefined(() => readFileSync(file, 'utf8').replace(/\b(xmlns|xsi)\S*="[^"]*"/g, '')) ?? '',
  );
  const variables = Object.entries(env).flatMap(([name, value]) => (VARIABLES.test(name) ? value : []));
  return hostsIn([...own, ...variables].join('\n'));
}

/** The entries of the person's `.netrc` that are for their registries. The others stay hidden. */
export function registryLogins(env: Environment): string {
  const text = orUndefined(() => readFileSync(env.NETRC || join(env.HOME ?? '', '.netrc'), 'utf8'));
  const hosts = text ? personsRegistries(env).map((key) => key.replace(/:\d+$/, '')) : [];
  const entries = text?.split(/(?<=^|\s)(?=(?:machine|default|macdef)\s)/) ?? [];
  return entries.filter((entry) => hosts.includes(/^machine\s+(\S+)/.exec(entry)?.[1] ?? '')).join('');
}
