import { threads } from '../threads.ts';

threads('claude');
