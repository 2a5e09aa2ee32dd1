// A host is what the person adds. A machine is one place where runners live: an SSH host, or one job's allocation in a pool.

export const THIS_MACHINE = 'local';
/** Stands for a host until one has room. */
export const ANY_HOST = 'any';

export const machineInPool = (host: string, jobId: string) => `${host}/${jobId}`;

/** A run's `machine` is null on this one. */
export const hostOfMachine = (machine: string | null) => machine?.split('/')[0] ?? THIS_MACHINE;
