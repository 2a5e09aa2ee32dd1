import { existsSync, readdirSync } from 'node:fs';

/** The names in a folder, or none if it does not exist. */
export const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);
