import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from '../../lib/digest.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { readCommitted, topLevelNames } from '../../system/git/repository.ts';
import { type Checkout, tryGit } from '../../system/git/run.ts';
import { parseConfig, requireConfigSize } from '../config/parse.ts';
import { type ProjectSettings, projectSettings } from '../config/schema.ts';
import type { CliSurvey } from './cli-settings.ts';
import { surveyClis } from './cli-settings.ts';
import { detectCommands, type Files } from './detect.ts';
import type { Detected } from './detected.ts';
import { type DeclaredServers, MCP_FILE, readMcpFile } from './mcp-file.ts';
import { findNeighbours } from './neighbours.ts';

export const REPOSITORY_CONFIG = '.muxcrew/config.toml';

/** Settings that run nothing and allow nothing. Whatever else a repository sets needs the person's trust. */
const HARMLESS = new Set([
  'always_ask',
  'never_write',
  'stall_seconds',
  'background_seconds',
  'engine',
  'model',
  'tier',
  'teams',
  'merge_strategy',
  'branch_pattern',
  'preview_idle_seconds',
  'setup_timeout_seconds',
  'check_timeout_seconds',
  'commit_timeout_seconds',
]);

/** What a project's own files say, as they were when a job started. An agent's edits to them change nothing here. */
export interface Survey {
  detected: Detected;
  /** What it depends on outside its own folder, like `../core`. */
  neighbours?: string[];
  /** The path of its template for pull requests. */
  pullTemplate?: string;
  mcp: DeclaredServers;
  /** The checkout's settings for each CLI that has any, by the engine's id. */
  clis?: Record<string, CliSurvey>;
  harmless: ProjectSettings;
  needsTrust: { settings: ProjectSettings; digest: string } | null;
}

export async function surveyCommit(repo: Checkout, commit: string): Promise<Survey> {
  const read = (path: string) => readCommitted(repo, commit, path);
  const sizeOfConfig = async () =>
    Number((await tryGit(repo, ['cat-file', '-s', `${commit}:${REPOSITORY_CONFIG}`])).stdout);
  const listing = topLevelNames(repo, commit);
  const [found, pullTemplate, neighbours] = await Promise.all([
    listing.then((names) => survey(repo.path, { names, read }, sizeOfConfig)),
    listing.then((names) => findPullTemplate(repo, commit, names)),
    findNeighbours(repo, commit),
  ]);
  return { ...found, pullTemplate, neighbours: neighbours.length > 0 ? neighbours : undefined };
}

/** Looks where GitHub does. */
async function findPullTemplate(repo: Checkout, commit: string, names: string[]): Promise<string | undefined> {
  const folders = ['.github', 'docs'].filter((name) => names.includes(name)).map((name) => `${name}/`);
  const inside = folders.length > 0 ? await topLevelNames(repo, commit, folders) : [];
  return [...inside, ...names].find((path) => /(^|\/)pull_request_template\.(md|txt)$/i.test(path));
}

export function surveyFolder(folder: string): Promise<Survey> {
  const read = async (path: string) => (existsSync(join(folder, path)) ? readFileSync(join(folder, path)) : undefined);
  const sizeOfConfig = async () => orUndefined(() => statSync(join(folder, REPOSITORY_CONFIG)).size) ?? 0;
  return survey(folder, { names: readdirSync(folder), read }, sizeOfConfig);
}

/** For a run that executes nothing, and so has no use for what needs trust. */
export async function surveyForReading(folder: string): Promise<Survey> {
  const found = await surveyFolder(folder);
  const clis = Object.entries(found.clis ?? {}).map(([id, { needsTrust: _, ...narrowing }]) => [id, narrowing]);
  return { ...found, clis: Object.fromEntries(clis), needsTrust: null };
}

async function survey(folder: string, files: Files, sizeOfConfig: () => Promise<number>): Promise<Survey> {
  async function readConfig() {
    requireConfigSize(await sizeOfConfig(), join(folder, REPOSITORY_CONFIG));
    return files.read(REPOSITORY_CONFIG);
  }
  const [detected, mcpFile, bytes] = await Promise.all([
    detectCommands(files),
    files.names.includes(MCP_FILE) ? files.read(MCP_FILE) : undefined,
    files.names.includes('.muxcrew') ? readConfig() : undefined,
  ]);
  const entries = Object.entries(
    bytes ? await parseConfig(projectSettings, bytes, join(folder, REPOSITORY_CONFIG)) : {},
  );
  const isHarmless = ([key, value]: [string, unknown]) =>
    HARMLESS.has(key) || value === (key === 'sandbox') || (key === 'mode' && value === 'reviewed');
  const settings = Object.fromEntries(entries.filter((entry) => !isHarmless(entry)));
  return {
    detected,
    mcp: readMcpFile(mcpFile),
    clis: surveyClis(folder),
    harmless: Object.fromEntries(entries.filter(isHarmless)),
    needsTrust: Object.keys(settings).length > 0 ? { settings, digest: digestOf(settings) } : null,
  };
}
