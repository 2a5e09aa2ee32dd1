import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { newId } from '../../src/lib/ids.ts';

/** A real repository, and the command line as used from inside it. */
export class Project {
  constructor(sandbox, path = sandbox.path('project')) {
    this.sandbox = sandbox;
    this.path = path;
    mkdirSync(path, { recursive: true });
  }

  static async create(sandbox, files = {}, { path, branch = 'main' } = {}) {
    const project = new Project(sandbox, path);
    await project.git('init', '--quiet', `--initial-branch=${branch}`);
    await project.commit({ 'README.md': 'hello\n', ...files });
    return project;
  }

  /** Two clones of one bare repository. */
  static async withUpstream(sandbox) {
    const [seed, origin, project, colleague] = [
      await Project.create(sandbox),
      ...[1, 2, 3].map(() => new Project(sandbox)),
    ];
    await origin.git('clone', '--quiet', '--bare', seed.path, '.');
    for (const one of [project, colleague]) await one.git('clone', '--quiet', origin.path, '.');
    return { project, colleague };
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  read(name) {
    return existsSync(join(this.path, name)) ? readFileSync(join(this.path, name), 'utf8') : undefined;
  }

  async commit(files) {
    this.write(files);
    await this.git('add', '--all');
    await this.git('commit', '--quiet', '-m', 'A commit');
  }

  async publish(files) {
    await this.commit(files);
    await this.git('push', '--quiet');
  }

  /** The paths that a job changes. */
  async diffOf({ id }) {
    return (await this.sandbox.api.call('jobs.diff', { id })).files.map(({ path }) => path);
  }

  async git(...args) {
    return (await this.sandbox.exec('git', args, { cwd: this.path, reject: true })).stdout;
  }

  muxcrew(args, options) {
    return this.sandbox.muxcrew(args, { cwd: this.path, ...options });
  }

  json(args, options) {
    return this.sandbox.json(args, { cwd: this.path, ...options });
  }

  configure(key, value) {
    return this.sandbox.api.call('config.set', { key, value: String(value), folder: this.path });
  }

  /** Starts a job whose demo agent takes these steps. */
  run(steps, flags = [], options) {
    return this.json(['run', this.message(steps), '--engine', 'demo', ...flags], options);
  }

  /** A text that makes the demo agent take these steps. */
  message(steps) {
    const text = `task ${newId()}`;
    this.sandbox.script(text, steps);
    return text;
  }

  /** A job in review that wrote these files. */
  async reviewed(files, flags = []) {
    const steps = Object.entries(files).map(([write, content]) => ({ write, content }));
    return this.sandbox.reach(await this.run(steps, flags), 'review');
  }

  /** A job in full-auto that runs this script, whatever it does. */
  async runScript(script, flags = [], options) {
    const file = this.sandbox.path('script');
    writeFileSync(file, script);
    await this.configure('allow_full_auto', true);
    return this.run([{ run: `sh ${file}` }], ['--mode', 'full-auto', ...flags], options);
  }

  /** The same helpers, in a job's worktree. */
  worktree(job) {
    return new Project(this.sandbox, job.worktree);
  }
}
