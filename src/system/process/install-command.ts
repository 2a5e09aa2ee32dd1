import which from 'which';
import system from '../../../config/system.json' with { type: 'json' };

export type SystemProgram = keyof (typeof system.managers)[number]['packages'];

/** The command that installs a program with this machine's package manager. */
export function installCommand(program: SystemProgram): string {
  const available = system.managers.filter(({ name }) => which.sync(name, { nothrow: true }));
  const commands = (available.length > 0 ? available.slice(0, 1) : system.managers).map(
    ({ install, needsRoot, packages }) => {
      const sudo = needsRoot && process.getuid?.() !== 0 ? 'sudo ' : '';
      return `${sudo}${install} ${packages[program]}`;
    },
  );
  return commands.join(', or ');
}
