import { expect, test } from 'vitest';
import which from 'which';
import { providePrograms } from '../../support/programs.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });
providePrograms(box, 'python3', 'ssh-keygen', 'git-lfs');

const runs = (...commands) => commands.map((run) => ({ run }));
const outputs = async (job) =>
  (await box.events(job)).flatMap(({ type, output }) => (type === 'tool.finished' ? output : []));

test("Python's multiprocessing, a terminal and headless Chromium work", async () => {
  const project = await Project.create(box, {
    'pool.py':
      'import multiprocessing as m, pty\nif __name__ == "__main__":\n  pty.openpty()\n  print(m.Pool(2).map(abs, [-1, -2]), m.Manager().list([3]))\n',
    'page.html': '<script>document.write(6 * 7)</script>',
  });
  const chromium = process.env.CHROMIUM ?? which.sync('chromium', { nothrow: true }) ?? which.sync('chromium-browser');
  const flags = `--headless --disable-gpu --no-proxy-server --disable-background-networking --user-data-dir=$(mktemp -d) ${process.getuid() === 0 ? '--no-sandbox' : ''}`;
  const job = await project.run(
    runs('python3 pool.py', `PATH=/usr/bin:/bin ${chromium} ${flags} --dump-dom file://$PWD/page.html 2> /dev/null`),
  );
  await box.reach(job, 'done');
  expect(await outputs(job)).toEqual(['[1, 2] [3]\n', expect.stringContaining('<body>42')]);
});

test("the agent's commits land signed, though it cannot read the key, and their large files arrive", async () => {
  const project = await Project.create(box);
  const key = `${box.env.HOME}/.ssh/id_signing`;
  await box.exec(
    'sh',
    ['-c', 'mkdir -p ~/.ssh && ssh-keygen -q -t ed25519 -N "" -f "$0" && echo "* $(cat "$0.pub")" > "$0.all"', key],
    { reject: true },
  );
  await project.git('lfs', 'install', '--local');
  await project.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old' });
  const settings = {
    'gpg.format': 'ssh',
    'user.signingkey': key,
    'commit.gpgsign': 'true',
    'gpg.ssh.allowedSignersFile': `${key}.all`,
  };
  for (const setting of Object.entries(settings)) await project.git('config', ...setting);
  await project.configure('merge_strategy', 'merge');
  const job = await project.run(
    runs(
      `test ! -e ${key} && rm old.bin && git checkout -q old.bin && cat old.bin`,
      ...['first', 'second'].map((text) => `echo ${text} > a.bin && git add . && git commit -qm ${text}`),
    ),
  );
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect([await outputs(job), await project.git('log', '-3', '--topo-order', '--format=%G? %s')]).toEqual([
    ['old', '', ''],
    'G first\nG second\nG first',
  ]);
  expect(await project.git('cat-file', '--filters', 'main^2^:a.bin')).toBe('first');
});

test("the agent can commit in a submodule, and cannot reach the person's copy of it", async () => {
  const [project, library] = [await Project.create(box), await Project.create(box)];
  await project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'library');
  await project.commit({});
  const links = `node -e "const top = process.argv[1]; for (const name of fs.readdirSync(top, { recursive: true })) console.log(fs.statSync(top + '/' + name).isFile() ? fs.statSync(top + '/' + name).nlink : 1)" $(git -C library rev-parse --git-path objects)`;
  const job = await project.run([
    ...runs(
      'git submodule status | wc -l',
      `${links} | grep -v 1; cd library && echo a > a && git add a && git commit -qm a && git log --format=%s`,
    ),
    { waitFor: box.path() },
  ]);
  await expect.poll(() => outputs(job)).toEqual(['1\n', 'a\nA commit\n']);
  await project.json(['cancel', job.id]);
});
