import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Environment } from '../process/environment.ts';
import { ADVICE } from './advice.ts';
import { requireProgram } from './programs.ts';
import { runForOutput } from './run-script.ts';
import { explainingScript } from './scripts.ts';

/** A sandbox's private folder, with its scripts. `env` finds the programs that they name. */
export class SandboxFolder {
  readonly bash: string;
  private readonly path: string;
  private readonly env: Environment;

  constructor(path: string, env: Environment) {
    this.path = path;
    this.env = env;
    this.bash = requireProgram('bash', env);
  }

  own(...names: string[]): string {
    return join(this.path, ...names);
  }

  /** Commands can read these. */
  shared(...names: string[]): string {
    return this.own('shared', ...names);
  }

  writeScript(file: string, text: string): void {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.draft`, `#!${this.bash}\n${text}\n`, { mode: 0o700 });
    renameSync(`${file}.draft`, file);
  }

  /** Writes the script that adds advice to a command's output if that holds one of these texts. */
  writeExplaining(texts: string[]): void {
    const [signs, advice, refusals] = [this.shared('signs'), this.shared('advice'), this.shared('refusals')];
    const [tee, grep] = [requireProgram('tee', this.env), requireProgram('grep', this.env)];
    writeFileSync(signs, texts.join('\n'));
    writeFileSync(advice, ADVICE);
    writeFileSync(refusals, '');
    writeFileSync(this.shared('explain'), explainingScript({ tee, grep, signs, advice, refusals }));
  }

  /** Builds leave folders that are closed for writing. */
  async remove(): Promise<void> {
    const { path, env } = this;
    const remove = () => rm(path, { recursive: true, force: true });
    await remove().catch(() =>
      runForOutput([requireProgram('chmod', env), '-R', 'u+rwx', path], '/', env).then(remove),
    );
  }
}
