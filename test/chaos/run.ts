import { cpSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findViolations } from './audit.ts';
import { inflictFaults, killBetweenLandings } from './faults.ts';
import { actAsPerson } from './person.ts';
import { createWorld } from './world.ts';

const settings = JSON.parse(process.argv[2]);
const outsideTheDisk = tmpdir();
const startedAt = performance.now();
console.log(`Seed ${settings.seed}: ${settings.jobs} jobs on ${settings.repositories} repositories.`);

const world = await createWorld(settings);
let violations = ['the run itself failed'];
try {
  const [deeds, faults, between] = await Promise.all([
    actAsPerson(world),
    inflictFaults(world),
    killBetweenLandings(world),
  ]);
  console.log('Faults:', { ...faults, 'between two landings': between }, '\nThe person:', deeds.counts);
  violations = [
    ...(await findViolations(world, deeds)),
    ...(between > 0 ? [] : ['nothing was killed between two landings']),
  ];
} catch (error) {
  // Printed here, since a failure of the clean-up would hide it.
  console.error(error);
} finally {
  if (violations.length > 0) {
    const kept = mkdtempSync(join(outsideTheDisk, 'muxcrew-chaos-'));
    for (const name of ['runs', 'daemon.log', 'postgres.log'])
      cpSync(join(world.box.home.root, name), join(kept, name), { recursive: true, verbatimSymlinks: true });
    cpSync(world.host.journals, join(kept, 'host-journals'), { recursive: true });
    console.log(`${violations.join('\n')}\nThe logs and journals are in ${kept}`);
  }
  await world.close();
}
console.log(`${violations.length} violations in ${Math.round((performance.now() - startedAt) / 1000)} s.`);
process.exit(violations.length > 0 ? 1 : 0);
