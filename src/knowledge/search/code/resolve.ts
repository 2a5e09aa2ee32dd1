import { readFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { createPathsMatcher, parseTsconfig } from 'get-tsconfig';
import { languageOf } from './languages.ts';

const SCRIPT_ENDINGS = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.cjs', '.mts', '.cts', '.d.ts', '.json'];

/** Finds the files that imports lead to. What leads to none of `paths` makes no edge. */
export class Resolver {
  private readonly root: string;
  private readonly paths: Set<string>;
  private readonly goFiles = new Map<string, string[]>();
  private readonly goModules: [name: string, folder: string][] = [];
  private readonly aliases = new Map<string, (specifier: string) => string[]>();

  constructor(root: string, paths: string[]) {
    this.root = root;
    this.paths = new Set(paths);
    for (const path of paths) {
      const folder = dirname(path);
      if (/(?<!_test)\.go$/.test(path)) this.goFiles.set(folder, [...(this.goFiles.get(folder) ?? []), path]);
      const name =
        basename(path) === 'go.mod' &&
        /^[ \t\ufeff]*module\s+"?([^\s"]+)/m.exec(readFileSync(join(root, path), 'utf8'))?.[1];
      if (name) this.goModules.push([name, folder]);
    }
  }

  importsOf(path: string, specifiers: string[]): string[] {
    const family = languageOf(path)?.family;
    const found = family ? specifiers.flatMap((specifier) => this[family](path, specifier) ?? []) : [];
    return [...new Set(found)].filter((other) => other !== path).sort();
  }

  private first = (candidates: string[]) => candidates.find((path) => this.paths.has(path));

  private script(from: string, specifier: string): string | undefined {
    const bases = /^\.\.?(\/|$)/.test(specifier) ? [join(dirname(from), specifier)] : this.aliasesAt(from)(specifier);
    return this.first(
      bases.flatMap((base) => [
        base,
        // TypeScript has its files imported by the names that they compile to.
        base.replace(/\.([mc]?)js(x?)$/, '.$1ts$2'),
        base.replace(/\.js$/, '.tsx'),
        ...[base, join(base, 'index')].flatMap((stem) => SCRIPT_ENDINGS.map((ending) => stem + ending)),
      ]),
    );
  }

  private aliasesAt(from: string): (specifier: string) => string[] {
    const config = this.first(
      foldersAbove(from).flatMap((folder) => [join(folder, 'tsconfig.json'), join(folder, 'jsconfig.json')]),
    );
    if (!config) return () => [];
    if (!this.aliases.has(config)) this.aliases.set(config, this.readAliases(join(this.root, config)));
    return this.aliases.get(config) ?? (() => []);
  }

  private readAliases(path: string): (specifier: string) => string[] {
    try {
      const match = createPathsMatcher({ path, config: parseTsconfig(path) });
      return (specifier) => match?.(specifier).map((found) => relative(this.root, found)) ?? [];
    } catch {
      // It may extend a package that is not installed. Relative imports still resolve.
      return () => [];
    }
  }

  private python(from: string, specifier: string): string | undefined {
    const [, dots = '', module = '', name] = /^(\.*)(\S*)(?: (\S+))?/.exec(specifier) ?? [];
    // A package's own folder is not on the path, or its `json.py` would stand in for the library's.
    const bases = dots
      ? [join(from, '../'.repeat(dots.length))]
      : [
          ...foldersAbove(from).filter((folder) => folder === '.' || !this.paths.has(join(folder, '__init__.py'))),
          'src',
        ];
    const stems = bases
      .map((base) => join(base, ...module.split('.')))
      .flatMap((stem) => (name ? [join(stem, name), stem] : [stem]));
    return this.first(stems.flatMap((stem) => [`${stem}.py`, join(stem, '__init__.py')]));
  }

  private rust(from: string, specifier: string): string | undefined {
    const parts = specifier.split('::');
    const isTop = /(^|\/)(mod|lib|main)\.rs$|(^|\/)(bin|tests|examples|benches)\/[^/]+$/.test(from);
    let folder = isTop ? dirname(from) : from.slice(0, -'.rs'.length);
    const isAnchored = parts[0] === 'crate' || parts[0] === 'super';
    if (parts[0] === 'crate')
      folder = foldersAbove(from).find((one) => this.first([join(one, 'lib.rs'), join(one, 'main.rs')])) ?? '.';
    for (; /^(crate|self|super)$/.test(parts[0] ?? ''); parts.shift())
      if (parts[0] === 'super') folder = dirname(folder);
    // The path goes on into the file, so the longest start of it that is a module wins.
    const stems = parts.map((_, cut) => join(folder, ...parts.slice(0, parts.length - cut)));
    const files = [...stems, ...(isAnchored ? [folder] : [])].flatMap((stem) => [`${stem}.rs`, join(stem, 'mod.rs')]);
    return this.first([...files, ...(isAnchored ? [join(folder, 'lib.rs'), join(folder, 'main.rs')] : [])]);
  }

  private go(_from: string, specifier: string): string[] {
    return this.goModules.flatMap(
      ([name, folder]) =>
        (`${specifier}/`.startsWith(`${name}/`) && this.goFiles.get(join(folder, specifier.slice(name.length)))) || [],
    );
  }
}

function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === '.' ? [folder] : [folder, ...foldersAbove(folder)];
}
