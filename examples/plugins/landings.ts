// Keeps a log of what has landed, and asks before a large merge. In config.toml: [plugins.landings] most_files = 20
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, type Host } from 'muxcrew/plugin';

let log = '';
const landings = () => readFileSync(log, 'utf8') || 'Nothing has landed yet.';
const limitOf = (host: Host) => Number(host.settings.most_files ?? 20);

export default definePlugin({
  setup(host) {
    log = join(host.data, 'landings.md');
    appendFileSync(log, '');
    host.notify(`A merge of over ${limitOf(host)} files will be asked about.`);
  },
  hooks: {
    async beforeMerge({ title, files }, host) {
      const isWelcome =
        files.length <= limitOf(host) ||
        (await host.confirm(`Merge ${files.length} files for "${title}"?`, files.join('\n')));
      return isWelcome ? undefined : { refuse: 'it changes too many files' };
    },
    onEvent({ type, jobId, reason }) {
      if (type === 'job.state' && String(reason).startsWith('merged')) appendFileSync(log, `- ${jobId}: ${reason}\n`);
    },
  },
  tools: { read: { description: 'Read what has landed lately', readOnly: true, run: landings } },
  commands: { landings: { description: 'print what has landed', run: landings } },
  panels: { Landings: landings },
});
