// Package managers write to the home, which is read-only in the sandbox. They get a folder that is kept for the project.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { readIfFile } from '../../lib/read-if-file.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from '../process/environment.ts';
import { mavenCacheVariables } from '../process/maven.ts';

/** Each variable, and its folder in the cache. */
const FOLDERS = {
  XDG_CACHE_HOME: 'xdg',
  XDG_STATE_HOME: 'state',
  npm_config_cache: 'npm',
  npm_config_devdir: undefined,
  PNPM_HOME: 'pnpm',
  YARN_CACHE_FOLDER: undefined,
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  COREPACK_HOME: 'corepack',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  UV_PYTHON_INSTALL_DIR: 'uv-python',
  POETRY_CACHE_DIR: 'poetry',
  PDM_CACHE_DIR: 'pdm',
  PIPENV_CACHE_DIR: 'pipenv',
  VIRTUALENV_OVERRIDE_APP_DATA: 'virtualenv',
  HATCH_DATA_DIR: 'hatch',
  PRE_COMMIT_HOME: 'pre-commit',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  MAVEN_USER_HOME: 'maven-wrapper',
  GRADLE_USER_HOME: 'gradle',
  GEM_HOME: 'gems',
  GEM_SPEC_CACHE: 'gem-specs',
  BUNDLE_USER_CACHE: 'bundler',
  COMPOSER_CACHE_DIR: 'composer',
  NUGET_PACKAGES: 'nuget',
  DOTNET_CLI_HOME: 'dotnet',
  PUB_CACHE: 'pub',
  CCACHE_DIR: 'ccache',
  PLAYWRIGHT_BROWSERS_PATH: 'playwright',
  PUPPETEER_CACHE_DIR: 'puppeteer',
  CYPRESS_CACHE_FOLDER: 'cypress',
  HF_HUB_CACHE: 'huggingface',
};

/** What the cache links to in the person's own folders: a tool's settings, and what is too large to fetch again. */
const LINKED: [variable: keyof typeof FOLDERS, usual: string[], entries: string][] = [
  ['CARGO_HOME', ['.cargo'], 'config config.toml credentials.toml bin'],
  ['GRADLE_USER_HOME', ['.gradle'], 'gradle.properties init.gradle init.gradle.kts init.d'],
  ['UV_PYTHON_INSTALL_DIR', ['.local/share/uv/python'], '*'],
  ['PLAYWRIGHT_BROWSERS_PATH', ['.cache/ms-playwright', 'Library/Caches/ms-playwright'], '*-*'],
  ['PUPPETEER_CACHE_DIR', ['.cache/puppeteer'], '*/*'],
  ['CYPRESS_CACHE_FOLDER', ['.cache/Cypress', 'Library/Caches/Cypress'], '*'],
  ['HF_HUB_CACHE', ['.cache/huggingface/hub'], '*--*'],
];

export function withCaches(env: Environment, cache: string, ...roots: string[]): Environment {
  const moved = Object.entries(FOLDERS).flatMap(([name, folder]) =>
    // Those with no folder follow XDG_CACHE_HOME, unless the person has set them.
    folder || env[name] ? [[name, join(cache, folder ?? name)]] : [],
  );
  return {
    ...env,
    ...Object.fromEntries(moved),
    ...(roots.some(usesPnpm) && {
      npm_config_store_dir: join(cache, 'pnpm'),
      pnpm_config_store_dir: join(cache, 'pnpm'),
    }),
    // With an empty entry at its end, the usual folders are searched too.
    GEM_PATH: [env.GEM_HOME ?? [], env.GEM_PATH ?? ''].flat().join(delimiter) || delimiter,
    // The cache is on another mount than the worktree, so no hard link can join them.
    UV_LINK_MODE: 'copy',
    ...mavenCacheVariables(env, join(cache, 'maven')),
  };
}

/** Left alone, pnpm would keep its store in the worktree. npm warns about the variable, so others do not get it. */
function usesPnpm(root: string): boolean {
  const manifest = readIfFile(join(root, 'package.json'))?.toString();
  return (
    ['pnpm-lock.yaml', 'pnpm-workspace.yaml'].some((name) => existsSync(join(root, name))) ||
    /"pnpm[@"]/.test(manifest ?? '')
  );
}

/** A script that makes the links. It runs in the sandbox, since commands may have left links of their own in the cache. */
export function linkingScript(env: Environment, cache: string): string {
  const lines = LINKED.flatMap(([name, usual, entries]) => {
    const from = [env[name] ?? [], usual.map((one) => join(env.HOME ?? '', one))].flat().find(existsSync);
    const folder = join(cache, FOLDERS[name] ?? '');
    const to = `${shellWord(folder)}/"$one"`;
    // Settings that an earlier command has left there could make every later test pass.
    const isSettings = !entries.includes('*') && existsSync(folder);
    const stale = `for one in ${entries}; do [ ${to} -ef ${shellWord(from ?? '/dev/null')}/"$one" ] || rm -rf ${to}; done`;
    const link = `[ ! -e "$one" ] || [ -e ${to} ] || { mkdir -p "$(dirname ${to})" && ln -sf "$PWD/$one" ${to}; }`;
    return [
      isSettings ? stale : [],
      from ? `cd ${shellWord(from)} && for one in ${entries}; do ${link}; done` : [],
    ].flat();
  });
  return lines.join('\n');
}
