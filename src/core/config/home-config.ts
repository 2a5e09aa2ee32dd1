import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { parse } from 'smol-toml';
import type { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { plainIssue, sentenceOf } from '../../lib/text/plain-issue.ts';
import { replaceFile } from '../../system/home/durable.ts';
import { explainIssue } from './explain.ts';
import { parseConfig, requireConfigSize } from './parse.ts';
import { type HomeSettings, homeSettings } from './schema.ts';

type Table = Record<string, unknown>;

/** A `config.toml`. It is read at every use, so an edit by hand is in force at once. */
export class ConfigFile<Settings> {
  private readonly schema: z.ZodType<Partial<Settings>>;
  private readonly file: string;
  private last: { bytes: Buffer; settings: Partial<Settings> } = { bytes: Buffer.alloc(0), settings: {} };

  constructor(file: string, schema: z.ZodType<Partial<Settings>>) {
    this.schema = schema;
    this.file = file;
  }

  /** Refuses while the file has a fault. For whatever a person asks for, so that they hear of it. */
  async read(): Promise<Partial<Settings>> {
    const bytes = this.bytes();
    if (!bytes.equals(this.last.bytes))
      this.last = { bytes, settings: await parseConfig(this.schema, bytes, this.file) };
    return this.last.settings;
  }

  /** The last settings without a fault. For work in progress, which a half-typed edit must not fail. */
  async current(): Promise<Partial<Settings>> {
    return this.read().catch(() => this.last.settings);
  }

  /** The settings as they would be after `write`. It refuses what that would. */
  async withChange(path: string[], value: unknown): Promise<Partial<Settings>> {
    return this.validate(withValue(await this.read(), path, value));
  }

  /** Sets one value, or removes it if undefined. The rest of the file keeps its comments and layout. */
  async write(path: string[], value: unknown): Promise<void> {
    const { patch } = await import('@decimalturn/toml-patch');
    await this.read();
    const text = decodeText(this.bytes(), this.file).replace(/\r(?!\n)/g, '\n');
    const changed = withValue(parse(text), path, value);
    this.validate(changed);
    // The file is often a link into a dotfiles repository.
    replaceFile(
      existsSync(this.file) ? realpathSync(this.file) : this.file,
      `${patch(text, changed, { inlineTableStart: 3, trailingComma: false }).trimEnd()}\n`,
    );
  }

  private validate(table: Table): Partial<Settings> {
    const { data, error } = this.schema.safeParse(table, { error: plainIssue });
    if (!error) return data;
    const faults = error.issues.flatMap((issue) => explainIssue(this.schema, issue));
    throw new Refusal('invalid', faults.map(({ message }) => message).join('\n'), {
      value: [...new Set(error.issues.map(({ message }) => sentenceOf(message)))].join(' '),
    });
  }

  private bytes(): Buffer {
    if (!existsSync(this.file)) return Buffer.alloc(0);
    requireConfigSize(statSync(this.file).size, this.file);
    return readFileSync(this.file);
  }
}

export class HomeConfig extends ConfigFile<HomeSettings> {
  constructor(file: string) {
    super(file, homeSettings);
  }
}

function withValue(table: Table, [key, ...rest]: string[], value: unknown): Table {
  if (key === undefined) return table;
  const inner = rest.length > 0 ? withValue((table[key] ?? {}) as Table, rest, value) : value;
  return Object.fromEntries(Object.entries({ ...table, [key]: inner }).filter(([, kept]) => kept !== undefined));
}
