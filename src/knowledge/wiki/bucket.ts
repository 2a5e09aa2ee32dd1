import type { AwsClient } from 'aws4fetch';
import { messageOf, Refusal } from '../../lib/refusal.ts';

const TIMEOUT_MS = 60_000;

/** A bucket at any S3-compatible endpoint, addressed by path. */
export class Bucket {
  private readonly address: string;
  private readonly region: string;

  constructor(address: string, region = 'us-east-1') {
    this.address = address;
    this.region = region;
  }

  async put(key: string, bytes: Buffer): Promise<void> {
    if ((await this.send('HEAD', '')).status === 404) {
      // AWS wants every region named but its first.
      const place =
        this.region === 'us-east-1'
          ? undefined
          : `<CreateBucketConfiguration><LocationConstraint>${this.region}</LocationConstraint></CreateBucketConfiguration>`;
      const made = await this.send('PUT', '', place);
      if (made.status !== 409) await this.require(made);
    }
    await this.require(await this.send('PUT', `/${key}`, new Uint8Array(bytes)));
  }

  async get(key: string): Promise<Buffer> {
    return Buffer.from(await (await this.require(await this.send('GET', `/${key}`))).arrayBuffer());
  }

  private async send(method: string, path: string, body?: BodyInit): Promise<Response> {
    return (await this.client())
      .fetch(this.address + path, { method, body, signal: AbortSignal.timeout(TIMEOUT_MS) })
      .catch((error) => {
        throw new Refusal(
          'unavailable',
          `${this.address} does not answer (${messageOf(error)}). See wiki.s3_url in the config.`,
        );
      });
  }

  private async client(): Promise<AwsClient> {
    const { MUXCREW_S3_ACCESS_KEY: accessKeyId, MUXCREW_S3_SECRET_KEY: secretAccessKey } = process.env;
    if (!accessKeyId || !secretAccessKey)
      throw new Refusal(
        'unavailable',
        `The daemon has no keys for ${this.address}. Set MUXCREW_S3_ACCESS_KEY and MUXCREW_S3_SECRET_KEY, then run: muxcrew down && muxcrew up`,
      );
    const { AwsClient } = await import('aws4fetch');
    return new AwsClient({ accessKeyId, secretAccessKey, region: this.region, service: 's3', retries: 3 });
  }

  private async require(response: Response): Promise<Response> {
    if (response.ok) return response;
    const code = /<Code>(\w+)</.exec(await response.text())?.[1] ?? response.statusText;
    throw new Refusal(
      'unavailable',
      `${this.address} answered ${response.status} ${code}. See its keys, and wiki.s3_url and wiki.s3_region in the config.`,
    );
  }
}
