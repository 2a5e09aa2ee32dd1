import { threads } from '../threads.ts';

threads('gemini');
