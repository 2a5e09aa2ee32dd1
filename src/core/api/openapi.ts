import { z } from 'zod';
import { VERSION } from '../../install.ts';
import type { Operation } from './operation.ts';
import { routeOf } from './transport.ts';

const refusal = z.object({
  code: z.string(),
  message: z.string(),
  fields: z.record(z.string(), z.string()).optional(),
});

function query(name: string, type: string, description?: string) {
  return { name, in: 'query', ...(description && { description }), schema: { type } };
}

export function describeApi(operations: Record<string, Operation>) {
  const json = (schema: z.ZodType, io: 'input' | 'output') => ({
    'application/json': { schema: z.toJSONSchema(schema, { io }) },
  });
  const routes = Object.entries(operations).map(([name, { summary, caller, input, output }]) => [
    routeOf(name),
    {
      post: {
        operationId: name,
        summary,
        description: caller === 'either' ? "Takes a person's or a run's token." : `Takes a ${caller}'s token.`,
        parameters: [{ name: 'Idempotency-Key', in: 'header', schema: { type: 'string', maxLength: 200 } }],
        requestBody: { required: true, content: json(input, 'input') },
        responses: {
          200: { description: 'Done', content: json(output, 'output') },
          default: { description: 'Refused', content: json(refusal, 'output') },
        },
      },
    },
  ]);
  const events = {
    get: {
      operationId: 'events',
      summary: 'Follow events, as server-sent events whose id is their seq',
      parameters: [
        query('after', 'integer', 'The last seq seen. Without it, only new events come'),
        query('skip', 'string', 'Types to leave out, with commas between'),
        query('jobId', 'string'),
        query('follow', 'boolean', 'With false, the stream ends once it has caught up'),
      ],
      responses: { 200: { description: 'The stream', content: { 'text/event-stream': {} } } },
    },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'muxcrew', version: VERSION },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }],
    paths: { ...Object.fromEntries(routes), '/api/events': events },
  };
}
