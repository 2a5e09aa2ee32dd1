import { unzipSync } from 'fflate';
import { Refusal } from '../../lib/refusal.ts';
import { megabytes } from '../../lib/text/quantities.ts';
import { encrypted, LARGEST_UNPACKED_BYTES } from './formats.ts';

const TEXT_PART = /(\.xml|\.rels|^mimetype)$/i;
/** Office wraps a file that has a password in its old container, under this name. */
const ENCRYPTED_PACKAGE = Buffer.from('EncryptedPackage', 'utf16le');

export const isZip = (bytes: Buffer) => bytes.subarray(0, 2).toString('latin1') === 'PK';

export const isOldContainer = (bytes: Buffer) => bytes.subarray(0, 4).toString('hex') === 'd0cf11e0';

export function requireUnencrypted(name: string, bytes: Buffer): void {
  if (isOldContainer(bytes) && bytes.includes(ENCRYPTED_PACKAGE)) throw encrypted(name);
}

/** The parts of an office file that hold text. None is unpacked beyond the size that it declares. */
export function unpack(name: string, bytes: Buffer): Record<string, Uint8Array> {
  let total = 0;
  const parts = unzipSync(bytes, {
    filter(part) {
      if (!TEXT_PART.test(part.name)) return false;
      total += part.originalSize;
      if (total > LARGEST_UNPACKED_BYTES)
        throw new Refusal(
          'invalid',
          `${name} unpacks to over the limit of ${megabytes(LARGEST_UNPACKED_BYTES)}. Split it.`,
        );
      return true;
    },
  });
  if (Buffer.from(parts['META-INF/manifest.xml'] ?? []).includes('encryption-data')) throw encrypted(name);
  return parts;
}
