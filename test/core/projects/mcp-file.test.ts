import { expect, test } from 'vitest';
import { readMcpFile } from '../../../src/core/projects/mcp-file.ts';

test.each(['streamable-http', 'streamable_http', 'streamableHttp'])(
  'a server of the type %s is read as HTTP',
  (type) => {
    const file = JSON.stringify({ mcpServers: { docs: { type, url: 'https://example.com/mcp' } } });
    expect(readMcpFile(Buffer.from(file))).toMatchObject({ servers: { docs: { type: 'http' } }, faults: [] });
  },
);
