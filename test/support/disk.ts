import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';

const SHUT_DOWN_UNFLUSHED = 'open(F, $ARGV[0]); $flags = pack("I", 2); ioctl(F, 0x8004587D, $flags) or die $!';

/** A real ext4 file system in a file, whose power can be cut. It needs root, and a mount namespace of one's own. */
export async function createDisk(path, bytes) {
  const image = `${path}.image`;
  mkdirSync(path);
  writeFileSync(image, '');
  truncateSync(image, bytes);
  await execa('/sbin/mkfs.ext4', ['-q', '-m', '0', '-b', '4096', image]);
  // Without this option ext4 flushes a file that replaces another, as other file systems do not.
  const mount = () => execa('mount', ['-o', 'loop,noauto_da_alloc', image, path]);
  await mount();
  return {
    path,
    mount,
    flush: () => execa('sync', ['-f', path]),
    /** From now on nothing reaches the image, and what has not is lost. */
    cutPower: () => execa('perl', ['-e', SHUT_DOWN_UNFLUSHED, path]),
    unmount: () => execa('umount', [path], { reject: false }).then(({ failed }) => !failed),
  };
}
