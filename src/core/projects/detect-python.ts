import { parse } from 'smol-toml';
import { orUndefined } from '../../lib/or-undefined.ts';
import type { Detected, Texts } from './detected.ts';

export const MAKE_VENV = 'python3 -m venv .venv';

/** In order of precedence. Each makes its own environment. */
const MANAGERS = [
  { lockfile: 'uv.lock', setup: 'uv sync --frozen', run: 'uv run', extra: '--extra', group: '--group' },
  { lockfile: 'poetry.lock', setup: 'poetry install', run: 'poetry run', extra: '--extras', group: '--with' },
  { lockfile: 'pdm.lock', setup: 'pdm sync', run: 'pdm run', extra: '--group', group: '--group' },
  { lockfile: 'Pipfile.lock', setup: 'pipenv sync --dev', run: 'pipenv run' },
];

/** What projects call the packages that their tests need, the most exact name first. */
const FOR_TESTS = ['test', 'tests', 'testing', 'dev', 'develop', 'development'];

interface Pyproject {
  project?: { 'optional-dependencies'?: object };
  'build-system'?: object;
  'dependency-groups'?: object;
  tool?: { poetry?: { extras?: object; group?: object }; tox?: object };
}

export async function detectPython(files: Texts): Promise<Detected> {
  const { names, text } = files;
  const settings = ['pyproject.toml', 'setup.cfg', 'setup.py', 'tox.ini', 'Pipfile', 'requirements.txt'];
  const [toml = '', setupCfg = '', setupPy = '', toxIni = '', ...others] = await Promise.all(settings.map(text));
  // An invalid file is left to pip, which says what is wrong with it.
  const pyproject: Pyproject = orUndefined(() => parse(toml)) ?? { project: {} };
  const isPackage = Boolean(pyproject.project ?? pyproject['build-system']) || names.includes('setup.py');
  const requirements = await findRequirements(files);
  const manager =
    MANAGERS.find(({ lockfile }) => names.includes(lockfile)) ??
    MANAGERS.find(({ lockfile }) => lockfile === 'poetry.lock' && pyproject.tool?.poetry);

  const usesPytest =
    names.some((name) => /^(pytest\.(ini|toml)|conftest\.py|test_.*\.py)$/.test(name)) ||
    [toml, setupCfg, setupPy, toxIni, ...others].some((one) => one.includes('pytest')) ||
    (names.some((name) => /^tests?$/.test(name)) && isPackage) ||
    (names.includes('tests') && (names.includes('pyproject.toml') || requirements.length > 0));
  const extra = FOR_TESTS.find(
    (name) =>
      name in (pyproject.project?.['optional-dependencies'] ?? pyproject.tool?.poetry?.extras ?? {}) ||
      new RegExp(`extras_require[^]*(["']${name}["']\\s*:|^${name}\\s*=)`, 'm').test(`${setupCfg}\n${setupPy}`),
  );
  const group = FOR_TESTS.find(
    (name) => name in (pyproject['dependency-groups'] ?? pyproject.tool?.poetry?.group ?? {}),
  );
  if (manager) {
    // Each of them installs the group named dev unasked.
    const flags = [
      extra && manager.extra && `${manager.extra} ${extra}`,
      group && group !== 'dev' && manager.group && `${manager.group} ${group}`,
    ];
    const setup = [manager.setup, ...flags].filter(Boolean).join(' ');
    const lacksPytest = manager.lockfile === 'uv.lock' && !toml.includes('pytest');
    const check = `${manager.run} ${lacksPytest ? '--with pytest ' : ''}pytest`;
    return { setup, check: usesPytest ? check : undefined, python: 'managed' };
  }

  const usesTox = /^\[testenv\]/m.test(toxIni + setupCfg) || names.includes('tox.toml') || pyproject.tool?.tox;
  const runner = usesTox ? 'tox' : usesPytest ? 'pytest' : undefined;
  if (!runner && !isPackage && requirements.length === 0) return {};
  const own = [isPackage && (extra ? `-e '.[${extra}]'` : '-e .'), group && `--group ${group}`, runner].filter(Boolean);
  // A file with hashes cannot share a command with anything that has none.
  const installs = [group && "'pip>=25.1'", ...requirements.map((file) => `-r ${file}`), own.join(' ')].filter(Boolean);
  return {
    setup: [MAKE_VENV, ...installs.map((what) => `.venv/bin/python -m pip install ${what}`)].join(' && '),
    check: usesTox ? 'tox -e py' : runner,
    python: 'venv',
  };
}

/** The project's own list, and that for its tests. */
async function findRequirements({ names, text }: Texts): Promise<string[]> {
  const [main, ...forTests] = [['requirements.txt', 'requirements/base.txt']].concat(
    FOR_TESTS.map((name) => [
      ...['-', '_'].flatMap((dash) => [`requirements${dash}${name}.txt`, `${name}${dash}requirements.txt`]),
      `requirements/${name}.txt`,
    ]),
  );
  async function firstOf(files: string[] = []): Promise<string[]> {
    for (const file of files) if (names.includes(file) || (await text(file))) return [file];
    return [];
  }
  return [...(await firstOf(main)), ...(await firstOf(forTests.flat()))];
}
