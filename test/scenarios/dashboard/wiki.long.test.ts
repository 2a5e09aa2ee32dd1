import { expect, test } from 'vitest';
import { editorThat, openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test("an edited proposal takes in the page's later change, and a restore asks which title to keep", async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  const { id: page } = await box.api.call('wiki.create', { folder: project.path, title: 'Old', text: 'a\nb\nc' });
  const live = () => box.api.call('wiki.get', { page });
  await project.json(['wiki', 'write', project.message([{ say: '# Old\n\na\nb\nc agent' }]), '--page', page]);
  const dashboard = await openDashboard(box, project, {
    env: { EDITOR: editorThat(box, 'sed -i.bak s/agent/mine/ "$1"') },
  });
  await dashboard.press('i');
  await dashboard.answer('e');
  await dashboard.shows('c mine');
  await box.api.call('wiki.save', { page, base: 1, title: 'New', text: 'a theirs\nb\nc' });
  await dashboard.shows(/a theirs[\s\S]*c mine/);
  // A key that was meant for the card as it was is no answer.
  await expect
    .poll(
      async () => {
        if ((await live()).revision === 3) await dashboard.press('y');
        return (await live()).text;
      },
      { interval: 1500 },
    )
    .toBe('a theirs\nb\nc mine');

  await dashboard.press('W');
  await dashboard.shows('@old');
  await dashboard.press('.');
  await dashboard.shows('Attach it to a job');
  await dashboard.press('Enter');
  await dashboard.shows('Revisions of New');
  await dashboard.press('Down', 'Down', 'Down', 'Enter');
  await dashboard.shows(/Keep the title New[\s\S]*Go back to Old/);
  await dashboard.press('Enter');
  await dashboard.shows('Publish revision 1 again?');
  await dashboard.press('Enter');
  await expect.poll(live).toMatchObject({ title: 'New', text: 'a\nb\nc' });
});
