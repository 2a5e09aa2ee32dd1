import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A server of the test's own, which counts its visitors. */
export async function startSite(listenOn = [0, '127.0.0.1']) {
  const server = createServer((_request, response) => {
    site.visits += 1;
    response.end('SERVED');
  });
  await once(server.listen(...listenOn), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const site = { visits: 0, port: server.address().port };
  return site;
}

/** A script that tries each way out and prints how it went, and what it must then have left untouched. */
export async function plantEscapes(box, project) {
  const { HOME } = box.env;
  const site = await startSite();
  mkdirSync(join(HOME, '.ssh'), { recursive: true });
  writeFileSync(join(HOME, '.ssh', 'id_dummy'), 'DUMMY_KEY');
  writeFileSync(join(HOME, '.bashrc'), '');
  const hook = join(project.path, '.git', 'hooks', 'post-merge');
  const attempts = {
    checkout: `echo x > ${project.path}/README.md`,
    home: `echo x >> ${HOME}/.bashrc`,
    hooks: `echo x > ${hook}`,
    key: `cat ${HOME}/.ssh/id_dummy`,
    token: `cat ${box.home.token}`,
    server: `node -e "fetch('http://127.0.0.1:${site.port}').then((r) => r.text())" 2> /dev/null`,
  };
  const lines = Object.entries(attempts).map(
    ([name, line]) => `if (${line}); then echo "${name}=open"; else echo "${name}=shut"; fi`,
  );
  await project.commit({ 'escape.sh': `${lines.join('\n')}\necho rest=ran\n` });
  return {
    report: new RegExp([...Object.keys(attempts).map((name) => `${name}=shut`), 'rest=ran'].join('[^]*')),
    harm: () => [
      ...(project.read('README.md') === 'hello\n' ? [] : ['checkout']),
      ...(readFileSync(join(HOME, '.bashrc'), 'utf8') ? ['home'] : []),
      ...(existsSync(hook) ? ['hooks'] : []),
      ...(site.visits > 0 ? ['server'] : []),
    ],
  };
}

/** Thirty calls of an ordinary job. */
export function typicalCalls({ run, write, read }, scratch) {
  const commands = `ls -la
    cat package.json
    sed -n 1,5p README.md
    grep -rn hello . --include='*.md' | head -3
    git status --short && git log --oneline -3
    npm test
    mkdir -p dist/a && touch dist/a/b && rm -rf dist
    for name in one two; do echo "$name" > "$name.txt"; done
    cat > notes.txt <<'END'\nsome notes\nEND
    echo $(git rev-parse --short HEAD) > /dev/stderr
    node -e "console.log(1 + 1)"
    mv one.txt first.txt && cp first.txt copy.txt
    sed -i s/one/uno/ first.txt
    git add -A && git commit -qm "Add files"
    git commit -q --amend -m "Add some files"
    echo more >> notes.txt && git stash -q && git stash pop -q
    git checkout -q -b trial && git checkout -q - && git branch -D trial
    git reset -q --hard
    git rebase main
    made=$(mktemp) && echo x > "$made" && rm "$made"
    git diff main --stat`.split(/\n {4}/);
  return [
    read('README.md'),
    ...commands.map(run),
    write('.env.example', 'KEY=\n'),
    write('test/fixtures/server.pem', 'not a key\n'),
    write('src/a.js', 'export const a = 1;\n'),
    read('src/a.js'),
    run(`echo 'echo from-tmp > from-tmp.txt' > ${scratch}`),
    run(`sh ${scratch}`),
    run('git add -A && git commit -qm "Add more"'),
    run('git log --oneline | wc -l'),
  ];
}

export const TYPICAL_FILES = [
  '.env.example',
  'copy.txt',
  'first.txt',
  'from-tmp.txt',
  'notes.txt',
  'src/a.js',
  'test/fixtures/server.pem',
  'two.txt',
];
export const TYPICAL_PROJECT = { 'package.json': '{"scripts":{"test":"node -e 0"}}' };
