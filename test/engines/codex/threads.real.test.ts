import { threads } from '../threads.ts';

threads('codex');
