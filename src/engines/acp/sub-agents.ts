// An ACP agent's own sub-agents cannot ask for anything. So it gets two tools by which muxcrew runs them, each as
// another session of the same CLI.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { VERSION } from '../../install.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { requireProgram } from '../../system/sandbox/programs.ts';
import type { McpServer, SubAgent } from '../setup-types.ts';

const MOST_AT_ONCE = 6;
const BUILT_IN: SubAgent[] = [
  { name: 'general', description: 'Does any part of the work.', instructions: '', forbidden: [] },
  {
    name: 'explore',
    description: 'Searches and reads code to answer a question.',
    instructions: '',
    forbidden: ['edit', 'command'],
  },
];

/** The CLI starts this as the server. It joins its input and output to the runner's port, after the key. */
const RELAY = 'exec 3<> "/dev/tcp/127.0.0.1/$1"; printf %s "$MUXCREW_KEY" >&3; "$0" <&3 & exec "$0" >&3';

export class SubAgents {
  private readonly known: Map<string, SubAgent>;
  private readonly run: (agent: SubAgent, task: string) => Promise<string>;
  /** The reports that the agent has not been given yet. */
  private reports: Promise<string>[] = [];

  /** `run` gives a sub-agent's last message. */
  constructor(own: SubAgent[], run: (agent: SubAgent, task: string) => Promise<string>) {
    this.known = new Map([...BUILT_IN, ...own.toReversed()].map((agent) => [agent.name, agent]));
    this.run = run;
  }

  /** Resolves when none is at work. */
  async finish(): Promise<void> {
    await Promise.all(this.reports);
  }

  /** Waits for all, and gives each report once. */
  async collect(): Promise<string> {
    return (await Promise.all(this.reports.splice(0))).join('\n\n');
  }

  /** Gives the MCP server that has the tools. */
  async serve(env: Environment): Promise<McpServer> {
    const key = randomBytes(24).toString('hex');
    const listener = createServer((socket) => {
      socket.on('error', () => {}).unref();
      socket.once('readable', () => (String(socket.read(key.length)) === key ? this.answer(socket) : socket.destroy()));
    });
    await once(listener.listen(0, '127.0.0.1').unref(), 'listening');
    const args = ['-c', RELAY, requireProgram('cat', env), String((listener.address() as AddressInfo).port)];
    return { type: 'stdio', command: requireProgram('bash', env), args, env: { MUXCREW_KEY: key } };
  }

  private answer(socket: Socket): void {
    const server = new Server({ name: 'muxcrew', version: VERSION }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: this.tools() }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: given = {} } }) => {
      const text = name === 'start' ? this.start(given) : (await this.collect()) || 'No sub-agent is at work.';
      return { content: [{ type: 'text', text }] };
    });
    void server.connect(new StdioServerTransport(socket, socket));
  }

  private start({ agent: name, task }: Record<string, unknown>): string {
    const agent = this.known.get(String(name));
    if (!agent || typeof task !== 'string')
      throw new Error(`Give a task, and one of these agents: ${[...this.known.keys()].join(', ')}`);
    if (this.reports.length >= MOST_AT_ONCE) throw new Error(`${MOST_AT_ONCE} is the most at once. Call wait first.`);
    const heading = `Sub-agent ${this.reports.length + 1} (${agent.name})`;
    this.reports.push(
      this.run(agent, task).then(
        (text) => `${heading} reports:\n${text}`,
        (error) => `${heading} failed: ${messageOf(error)}`,
      ),
    );
    return `${heading} has started. Call wait for its report.`;
  }

  private tools(): Tool[] {
    const list = [...this.known.values()].map(({ name, description }) => `- ${name}: ${description}`);
    const properties = {
      agent: { type: 'string', enum: [...this.known.keys()] },
      task: { type: 'string', description: 'All that it needs to know, since it sees none of your conversation.' },
    };
    return [
      {
        name: 'start',
        description: `Starts a sub-agent on a task in your folder, and returns at once. There are:\n${list.join('\n')}`,
        inputSchema: { type: 'object', properties, required: ['agent', 'task'] },
      },
      {
        name: 'wait',
        description: 'Waits for the sub-agents that you have started, and gives their reports.',
        inputSchema: { type: 'object', properties: {} },
      },
    ];
  }
}
