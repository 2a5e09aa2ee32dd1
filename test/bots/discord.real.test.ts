import { suite } from './suite.ts';

suite('discord');
