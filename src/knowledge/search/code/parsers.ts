import { createRequire } from 'node:module';
import type Parser from 'tree-sitter';
import { messageOf } from '../../../lib/refusal.ts';
import { LANGUAGES, type Language } from './languages.ts';

const require = createRequire(import.meta.url);
const parsers = new Map<Language, Parser | string>();

/** Where the native part cannot load, this gives the reason. */
export function parserFor(language: Language): Parser | string {
  const parser = parsers.get(language) ?? load(language);
  parsers.set(language, parser);
  return parser;
}

export function faultOfParsers(languages = LANGUAGES): string | undefined {
  return languages.map(parserFor).find((parser) => typeof parser === 'string');
}

function load({ grammar: [module, part] }: Language): Parser | string {
  try {
    const parser: Parser = new (require('tree-sitter'))();
    parser.setLanguage(part ? require(module)[part] : require(module));
    return parser;
  } catch (error) {
    return `${module} cannot load here (${messageOf(error).split('\n')[0]}), so its files have no symbols or imports.`;
  }
}
