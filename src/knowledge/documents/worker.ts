import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../lib/refusal.ts';
import { extract } from './extract.ts';
import { formatOf, type Part } from './formats.ts';

async function readByPlugin(entry: string, name: string, bytes: Uint8Array): Promise<Part[]> {
  try {
    const { loaders } = await (await import('../../engines/plugin-api/load.ts')).loadPlugin(entry);
    const parts = (await loaders?.documents?.[formatOf(name)]?.(bytes, name)) ?? [];
    return parts.map(({ text, place }) => ({ text: String(text), place: place && String(place) }));
  } catch (error) {
    throw new Error(`${name} was refused by its plugin: ${messageOf(error)}`);
  }
}

parentPort?.on('message', async ({ name, bytes, plugin }: { name: string; bytes: Uint8Array; plugin?: string }) =>
  parentPort?.postMessage(
    await (plugin ? readByPlugin(plugin, name, bytes) : extract(name, Buffer.from(bytes))).catch(messageOf),
  ),
);
