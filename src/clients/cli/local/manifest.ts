// An app is checked without a daemon, since that is the check of a job that changes one.
export { readManifest } from '../../../apps/read-manifest.ts';
