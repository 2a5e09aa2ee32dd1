import type { Command } from 'commander';
import { isNotListening } from '../../core/api/transport.ts';
import { errorCode } from '../../lib/refusal.ts';
import { createPalette, type Palette } from '../../lib/text/palette.ts';
import { printable } from '../../lib/text/printable.ts';
import { RELEASE } from '../../release.ts';
import { type Home, locateHome } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { Client, Input, Output } from '../shared/client.ts';
import { socketClient } from '../shared/socket-client.ts';

export type Job = Output<'jobs.get'>;
export type Decision = Output<'decisions.get'>;

/** One invocation of the command line: where it runs, how it reaches the daemon, and how it prints. */
export class Session {
  readonly home: Home;
  readonly client: Client;
  readonly env: Environment;
  readonly isJson: boolean;
  readonly paint: Palette;
  /** Where progress and questions to the person are written. */
  readonly output: NodeJS.WriteStream;
  /** Calls that are made at once share it. */
  private daemonStart: Promise<unknown> | undefined;

  constructor(isJson: boolean, env = process.env) {
    // The daemon tells shells apart by PWD, which is stale if the parent process is not a shell.
    this.env = { ...env, PWD: currentFolder(env) } as Environment;
    this.home = locateHome(env);
    this.client = socketClient(this.home, 'cli');
    this.isJson = isJson;
    this.output = isJson ? process.stderr : process.stdout;
    this.paint = createPalette(this.output.isTTY, process.env);
  }

  /** Whether there is a person who can be asked. */
  get isInteractive(): boolean {
    return process.stdin.isTTY === true && this.output.isTTY === true;
  }

  call: Client['call'] = async (name, input) => JSON.parse(await this.callForText(name, input));

  /** Calls an operation, starting the daemon if none runs and replacing one that is older. */
  callForText: Client['callForText'] = async (name, input) => {
    // An agent that works on muxcrew itself must not put its build in charge of the crew.
    const release = this.env.MUXCREW_JOB ? undefined : RELEASE;
    try {
      return await this.client.callForText(name, input, release);
    } catch (error) {
      const isOutdated = errorCode(error) === 'outdated';
      if (!isOutdated && !isNotListening(error)) throw error;
      this.daemonStart ??= import('./start-daemon.ts')
        .then(({ replaceDaemon, startDaemon }) => (isOutdated ? replaceDaemon(this) : startDaemon(this)))
        .finally(() => {
          this.daemonStart = undefined;
        });
      await this.daemonStart;
      return this.client.callForText(name, input);
    }
  };

  /** The command's result: the data for a script, or its description for a person. */
  async print(data: unknown, describe: () => string | Promise<string>): Promise<void> {
    const text = this.isJson ? JSON.stringify(data) : await describe();
    if (text) process.stdout.write(`${text}\n`);
  }

  /** The same for a list, which a person gets item by item. */
  printList<Item>(items: Item[], describe: (item: Item) => string, whenEmpty: string): Promise<void> {
    return this.print(items, () => items.map(describe).join('\n') || whenEmpty);
  }

  /** Progress, which stays out of a script's data. */
  tell(text: string): void {
    this.output.write(`${text}\n`);
  }

  /** What is worth knowing beside a result. It stays out of a pipe. */
  warn(...texts: string[]): void {
    for (const text of texts) process.stderr.write(`${printable(text)}\n`);
  }
}

/** The project of the current folder, or with `--all` every project. */
export function scopeOf({ all }: { all?: boolean }): Input<'inbox.list'> {
  return all ? {} : { folder: process.cwd() };
}

type Action<Args extends unknown[]> = (session: Session, ...args: Args) => Promise<void>;

export interface CliCommand extends Command {
  /** Sets its action, which gets a session, then the command's arguments and options. */
  handle<Args extends unknown[]>(action: Action<Args>): this;
}

/** Adds a command. Each has an example in its help. */
export function addCommand(parent: Command, usage: string, description: string, ...examples: string[]): CliCommand {
  const help = `\nExample${examples.length > 1 ? 's' : ''}:\n${examples.map((one) => `  muxcrew ${one}`).join('\n')}`;
  const command = parent.command(usage).description(description).addHelpText('after', help) as CliCommand;
  const newSession = () => new Session(command.optsWithGlobals().json === true);
  command.handle = <Args extends unknown[]>(action: Action<Args>) =>
    command.action((...args) => action(newSession(), ...(args as Args)));
  return command;
}

/** Gives `addCommand` for the subcommands of `parent`. Their examples are written without the parent's name. */
export function subcommandsOf(parent: Command) {
  return (usage: string, description: string, ...examples: string[]) =>
    addCommand(parent, usage, description, ...examples.map((one) => `${parent.name()} ${one}`));
}

function currentFolder(env: NodeJS.ProcessEnv): string {
  try {
    return process.cwd();
  } catch {
    // The shell is in a folder that has been deleted, such as a merged job's worktree.
    return env.PWD ?? '/';
  }
}
