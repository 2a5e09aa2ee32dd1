import { suite } from './suite.ts';

suite('slack');
