import { extname } from 'node:path';

export type Family = 'script' | 'python' | 'rust' | 'go';

export interface Language {
  name: string;
  family: Family;
  extensions: string[];
  /** The package of its grammar, and its export if that has several. */
  grammar: [module: string, part?: string];
  /** What each type of node defines. */
  kinds: Record<string, string>;
}

const SCRIPT = {
  function_declaration: 'function',
  generator_function_declaration: 'function',
  class_declaration: 'class',
  method_definition: 'method',
  variable_declarator: 'variable',
  assignment_expression: 'function',
  pair: 'method',
};

const TYPED = {
  ...SCRIPT,
  abstract_class_declaration: 'class',
  public_field_definition: 'method',
  function_signature: 'function',
  interface_declaration: 'interface',
  type_alias_declaration: 'type',
  enum_declaration: 'enum',
  internal_module: 'module',
};

export const LANGUAGES: Language[] = [
  {
    name: 'typescript',
    family: 'script',
    extensions: ['.ts', '.mts', '.cts'],
    grammar: ['tree-sitter-typescript', 'typescript'],
    kinds: TYPED,
  },
  { name: 'tsx', family: 'script', extensions: ['.tsx'], grammar: ['tree-sitter-typescript', 'tsx'], kinds: TYPED },
  {
    name: 'javascript',
    family: 'script',
    extensions: ['.js', '.jsx', '.mjs', '.cjs'],
    grammar: ['tree-sitter-javascript'],
    kinds: SCRIPT,
  },
  {
    name: 'python',
    family: 'python',
    extensions: ['.py', '.pyi'],
    grammar: ['tree-sitter-python'],
    kinds: { function_definition: 'function', class_definition: 'class', assignment: 'variable' },
  },
  {
    name: 'rust',
    family: 'rust',
    extensions: ['.rs'],
    grammar: ['tree-sitter-rust'],
    kinds: {
      function_item: 'function',
      function_signature_item: 'function',
      struct_item: 'struct',
      enum_item: 'enum',
      union_item: 'union',
      trait_item: 'trait',
      impl_item: 'impl',
      type_item: 'type',
      const_item: 'constant',
      static_item: 'constant',
      macro_definition: 'macro',
      mod_item: 'module',
    },
  },
  {
    name: 'go',
    family: 'go',
    extensions: ['.go'],
    grammar: ['tree-sitter-go'],
    kinds: {
      function_declaration: 'function',
      method_declaration: 'method',
      type_spec: 'type',
      type_alias: 'type',
      const_spec: 'constant',
      var_spec: 'variable',
    },
  },
];

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ extensions }) => extensions.includes(extname(path)));
}
