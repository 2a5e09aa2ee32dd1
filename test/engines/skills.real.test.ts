import { appendFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { installed } from '../../src/install.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ env: { DISABLE_TELEMETRY: '1', npm_config_offline: 'true' } });
symlinkSync(which.sync('npx'), join(box.bin, 'npx'));

test('the real installer adds skills, and only their files are committed', async () => {
  const source = await Project.create(box, {
    'skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidy up\n---\nSweep first.\n',
    'skills/tidy/scripts/sweep.sh': 'true\n',
  });
  // A local repository stands in for GitHub, and npx finds the installer in the project.
  appendFileSync(
    join(box.env.HOME, '.gitconfig'),
    `[url "${source.path}"]\ninsteadOf = https://github.com/acme/skills.git\n`,
  );
  const project = await Project.create(box, { '.gitignore': 'node_modules\n.agents\n' });
  symlinkSync(installed('test', 'engines', 'node_modules'), join(project.path, 'node_modules'));
  project.write({ 'README.md': 'mine\n' });
  await project.git('add', 'README.md');

  expect(await project.json(['skill', 'install', 'acme/skills'])).toMatchObject({
    skills: ['tidy'],
    otherFiles: ['.agents/skills/tidy/scripts/sweep.sh'],
  });
  expect(await project.git('show', '--name-only', '--format=')).toBe(
    '.agents/skills/tidy/SKILL.md\n.agents/skills/tidy/scripts/sweep.sh\nskills-lock.json',
  );
  expect(await project.git('status', '--porcelain')).toBe('M  README.md');
  expect((await project.json(['skill', 'install', 'acme/skills'])).commit).toBeNull();

  const job = await box.reach(await project.run([{ write: 'a.txt', content: '' }], ['--skill', 'tidy']), 'review');
  expect([
    (await box.taskOf(job)).reference,
    project.worktree(job).read('.agents/skills/tidy/scripts/sweep.sh'),
  ]).toEqual([expect.stringContaining('Sweep first.'), 'true\n']);
  expect((await project.muxcrew(['skill', 'install', '--', '-g/x'])).stderr).toContain('owner/repo');
});
