// What start-worker.ts on this machine and install-worker.ts on the other say to each other.

export interface InstallRequest {
  /** Starts each report, which tells it from what a login file prints. */
  mark: string;
  /** The versions of Node that will do. */
  engines: string;
  folder: string;
  homeId: string;
  digest: string;
  /** Of the archive, in bytes. */
  size: number;
}

export type InstallReport =
  | { is: 'missing' | 'working' | 'no-node' }
  | { is: 'old-node'; version: string }
  | { is: 'failed'; folder: string; message: string }
  | { is: 'ready'; node: string; install: string; home: string };

/** The connection's output. The installer's own is read by the shell. */
export const REPORT_DESCRIPTOR = 3;
export const OLD_NODE_STATUS = 86;
