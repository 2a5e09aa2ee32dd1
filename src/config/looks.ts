import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { installed } from '../install.ts';

export const THEMES = readdirSync(installed('config', 'themes')).map((file) => basename(file, '.toml'));

/** How the dashboard calls for the person. */
export const ALERTS = ['bell', 'desktop', 'both', 'off'] as const;
