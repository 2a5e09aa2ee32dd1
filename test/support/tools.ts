import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { filesOf } from '../../src/core/runs/folder.ts';
import { installed } from '../../src/install.ts';
import { eventually } from './sandbox.ts';

/** A real MCP client on a server that these arguments of `node` start. */
export async function connectTools(box, args, cwd = box.root) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env: box.env }));
  onTestFinished(() => client.close());
  return {
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input = {}) {
      const { content, isError = false } = await client.callTool({ name, arguments: input });
      return { text: content[0].text, isError };
    },
  };
}

/** The tools of a job's or a thread's live run, as its CLI would reach them. */
export async function toolsOf(box, { id }) {
  const run = await eventually(async () =>
    (await box.api.call('jobs.get', { id })).runs.find(({ state }) => state === 'running'),
  );
  return connectTools(box, [installed('dist', 'tools.js'), filesOf(box.home, run.id).ticket]);
}
