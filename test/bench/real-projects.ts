// The start and the train on two projects of other people's, fetched from their registries.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { findProgram, providePrograms, REGISTRIES } from '../support/programs.ts';
import { Project } from '../support/project.ts';
import { untilMergeIsReady } from '../support/ready.ts';
import { provideCli } from '../support/real-clis.ts';
import { compareStarts } from './ready.ts';
import { report, timed } from './report.ts';

const JOBS = 8;

const PROJECTS = {
  minimist: {
    fetch:
      'npm pack --silent minimist@1.2.8 && tar xzf minimist-*.tgz && cd package && npm install --package-lock-only --ignore-scripts',
    folder: (_box, cwd) => join(cwd, 'package'),
    ignored: 'node_modules',
    check: "npx tape 'test/**/*.js' > /dev/null",
    setup: 'npm ci',
    sources: 'example',
  },
  hexyl: {
    fetch: 'cargo info hexyl@0.14.0',
    folder: (box) =>
      dirname(globSync('.cargo/registry/src/*/hexyl-*/Cargo.toml', { cwd: box.env.HOME, absolute: true })[0]),
    ignored: 'target',
    check: 'cargo test --quiet',
    // None is detected for Cargo.
    setup: 'cargo test --quiet --no-run',
    sources: 'src',
  },
};

export async function benchRealProjects(box) {
  provideCli(box, 'claude');
  providePrograms(box, 'tar', 'gzip', 'cc', 'ld', 'as', 'npx');
  // rustup's own commands would look for a toolchain in the empty home.
  const rust = execFileSync(join(dirname(findProgram('cargo')), 'rustc'), ['--print', 'sysroot'])
    .toString()
    .trim();
  for (const name of ['cargo', 'rustc', 'rustdoc']) symlinkSync(join(rust, 'bin', name), join(box.bin, name));
  Object.assign(box.env, REGISTRIES);

  for (const [name, { fetch, folder, ignored, check, setup, sources }] of Object.entries(PROJECTS)) {
    const cwd = box.path('download');
    mkdirSync(cwd);
    await box.exec('sh', ['-c', fetch], { cwd, reject: true });
    const copy = async () => {
      const path = box.path(name);
      cpSync(folder(box, cwd), path, { recursive: true });
      const project = await Project.create(box, { '.gitignore': `${ignored}\n` }, { path });
      await project.configure('check', check);
      return project;
    };
    const started = await copy();
    await started.configure('setup', setup);
    const { ratio, detail } = await compareStarts(box, started, setup, 1);
    report(`${name}: start`, ratio, '×', { atMost: 0.15 }, detail);

    const merged = await copy();
    // The first merge fills the caches, and would flatter the ratio.
    await timeMerge(box, merged, sources, 2);
    const [one, eight] = [await timeMerge(box, merged, sources, 1), await timeMerge(box, merged, sources, JOBS)];
    const times = `${eight.toFixed(0)} ms, one job ${one.toFixed(0)} ms`;
    report(`${name}: eight jobs, against one`, eight / one, '×', { atMost: 3 }, times);
  }
}

async function timeMerge(box, project, sources, count) {
  const jobs = [];
  for (let index = 0; index < count; index++) {
    const job = await project.run([{ write: `${sources}/${count}-${index}.txt`, content: 'x' }]);
    jobs.push(await project.json(['wait', job.id]));
  }
  await project.commit({ [`${sources}/moved.txt`]: String(count) });
  if (project.read('package.json')) await untilMergeIsReady(box, project);
  return timed(() => project.json(['merge', ...jobs.map(({ id }) => id)]));
}
