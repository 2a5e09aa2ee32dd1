import { connect } from 'node:net';

/**
 * One POST to the daemon's socket. Warming up node:http would add a quarter of Node's own start to every command and
 * runner. In HTTP/1.0 an answer is never chunked, and the connection ends with it.
 */
export async function exchange(socket: string, path: string, headers: Record<string, string>, body: string) {
  const fields = Object.entries({ ...headers, 'content-length': Buffer.byteLength(body) });
  const head = [`POST ${path} HTTP/1.0`, ...fields.map(([name, value]) => `${name}: ${value}`)].join('\r\n');
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) =>
    connect(socket)
      .on('data', (chunk: Buffer) => chunks.push(chunk))
      .on('error', reject)
      .on('end', resolve)
      .write(`${head}\r\n\r\n${body}`),
  );
  const answer = Buffer.concat(chunks);
  const start = answer.indexOf('\r\n\r\n') + 4;
  const [, status, length] = /^\S+ (\d+).*\ncontent-length: (\d+)/is.exec(answer.toString('latin1', 0, start)) ?? [];
  if (Number(length) !== answer.length - start)
    throw Object.assign(new Error('The daemon hung up.'), { code: 'ECONNRESET' });
  return { status: Number(status), body: answer.toString('utf8', start) };
}
