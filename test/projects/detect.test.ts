import { expect, test } from 'vitest';
import { detectCommands } from '../../src/projects/detect.ts';

const tested = { 'package.json': '{"scripts":{"test":"vitest"}}' };

test.each([
  [tested, undefined, 'npm test'],
  [{ 'package.json': `\ufeff${tested['package.json']}\r\n`, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [{ ...tested, 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  [{ ...tested, 'yarn.lock': '' }, 'yarn install --frozen-lockfile', 'yarn test'],
  [{ ...tested, 'bun.lock': '' }, 'bun install --frozen-lockfile', 'bun run test'],
  [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, undefined, undefined],
  [{ 'package.json': '{}', 'go.mod': '' }, undefined, 'go test ./...'],
  [{ 'Cargo.toml': '' }, undefined, 'cargo test'],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, 'uv sync --frozen', 'uv run pytest'],
  [{ 'test_cart.py': '' }, undefined, 'pytest'],
  [{ 'pyproject.toml': '' }, undefined, undefined],
])('%j is set up with %s and checked with %s', async (files, setup, check) => {
  expect(await detectCommands({ names: Object.keys(files), read: async (name) => Buffer.from(files[name]) })).toEqual({
    setup,
    check,
  });
});
