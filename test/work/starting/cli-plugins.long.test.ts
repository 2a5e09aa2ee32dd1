import { expect, test } from 'vitest';
import { Registry } from '../../../src/engines/plugin-api/registry.ts';
import { requireOwnCliSettings } from '../../../src/work/starting/cli-plugins.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

test('a job is not taken over in a CLI whose settings its earlier work has changed', async ({ onTestFinished }) => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  const project = await Project.create(box);
  await project.commit({ '.codex/config.toml': '' });
  const checkouts = [{ projectId: 'p', beginning: { name: 'the branch theirs', fork: 'HEAD^', files: 'HEAD' } }];
  const site = {
    job: { id: 'j', projectId: 'p', workspace: { checkouts } },
    repo: { path: project.path, env: box.env },
  };
  const tryIn = (id) =>
    requireOwnCliSettings(
      site,
      new Registry().engines.find((one) => one.id === id),
    );
  await expect(tryIn('codex')).rejects.toThrow('the branch theirs, which changes .codex/config.toml');
  await expect(tryIn('claude')).resolves.toBeUndefined();
});
