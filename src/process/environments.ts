import { type Environment, inheritable, OWN_SECRETS } from './environment.ts';

/** Each job's environment. It may hold keys, so it lives in this memory and nowhere else. */
export class Environments {
  private readonly byJob: Map<string, Environment>;
  private readonly markers: readonly string[];

  /** `markers` are the variables by which agent CLIs tell their children that they run under an agent. */
  constructor(markers: readonly string[], inherited: Record<string, Environment> = {}) {
    this.byJob = new Map(Object.entries(inherited));
    this.markers = markers;
  }

  /** What a job would inherit from this caller, or from the daemon if the caller sent nothing. */
  from(source: NodeJS.ProcessEnv = process.env): Environment {
    return inheritable(source, [...this.markers, ...OWN_SECRETS]);
  }

  remember(jobId: string, source: Environment | undefined): void {
    if (source) this.byJob.set(jobId, this.from(source));
  }

  has(jobId: string): boolean {
    return this.byJob.has(jobId);
  }

  of(jobId: string): Environment {
    return this.byJob.get(jobId) ?? this.from();
  }

  all(): Record<string, Environment> {
    return Object.fromEntries(this.byJob);
  }

  forget(jobId: string): void {
    this.byJob.delete(jobId);
  }
}
