import { inSandbox } from '../in-sandbox.ts';

inSandbox('claude');
