import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { installed } from '../../install.ts';
import { locateHome } from '../../system/home/paths.ts';

const FOLDERS = () => [installed('config', 'themes'), locateHome().themes].filter(existsSync);

/** The names of the shipped themes, and of those that plugins have put in the home. */
export const themes = () => [
  ...new Set(FOLDERS().flatMap((folder) => readdirSync(folder).map((file) => basename(file, '.toml')))),
];
export const fileOfTheme = (name: string) =>
  FOLDERS()
    .map((folder) => join(folder, `${name}.toml`))
    .find(existsSync) ?? installed('config', 'themes', 'terminal.toml');

/** How the dashboard alerts the person. */
export const ALERTS = ['bell', 'desktop', 'both', 'off'] as const;
