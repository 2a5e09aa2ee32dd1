import { megabytes } from '../../../lib/text/quantities.ts';

export function requireSize(file: File, largestBytes: number, advice = 'Make it smaller.'): void {
  if (file.size > largestBytes)
    throw new Error(`${file.name} is over the limit of ${megabytes(largestBytes)}. ${advice}`);
}

/** A file as a request carries it. */
export async function base64Of(file: File, largestBytes: number, advice?: string): Promise<string> {
  requireSize(file, largestBytes, advice);
  const address = await new Promise<string>((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(String(reader.result)),
      onerror: () => reject(reader.error),
    });
    reader.readAsDataURL(file);
  });
  return address.slice(address.indexOf(',') + 1);
}

export function blobOf(base64: string, type = 'application/octet-stream'): Blob {
  return new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))], { type });
}

export function saveAs(name: string, blob: Blob): void {
  Object.assign(document.createElement('a'), { href: URL.createObjectURL(blob), download: name }).click();
}
