import { threads } from '../threads.ts';

threads('opencode');
