// The smallest MCP server: one tool, over stdio or, as an import, over HTTP.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

export function answerMcp({ id, method, params }, reply) {
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'test', version: '1.0.0' },
    },
    'tools/list': {
      tools: [{ name: 'ping', description: 'Answers.', inputSchema: { type: 'object', properties: {} } }],
    },
    'tools/call': { content: [{ type: 'text', text: reply }] },
  };
  const outcome =
    method in results ? { result: results[method] } : { error: { code: -32601, message: 'No such method' } };
  return id === undefined ? undefined : JSON.stringify({ jsonrpc: '2.0', id, ...outcome });
}

if (process.argv[1] === import.meta.filename) {
  writeFileSync(process.argv[2], 'started');
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = answerMcp(JSON.parse(line), process.env.REPLY);
    if (answer) console.log(answer);
  }
}
