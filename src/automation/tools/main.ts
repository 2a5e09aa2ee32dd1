// The MCP server of one run. Its argument is the run's ticket.
import { readFileSync } from 'node:fs';
import { serveTools } from '../../core/api/mcp-bridge.ts';
import { post } from '../../core/api/transport.ts';
import type { Ticket } from '../../core/runs/protocol.ts';

const { api }: Ticket = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'));
await serveTools((operation, input) => post(api, operation, input));
