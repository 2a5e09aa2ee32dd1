import { linux } from './linux.ts';
import { macos } from './macos.ts';

export const platform = process.platform === 'darwin' ? macos() : linux;
export const processTable = platform.processes;
