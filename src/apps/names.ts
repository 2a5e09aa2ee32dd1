// What an app's things are called in Postgres.
import { digestOf } from '../lib/digest.ts';
import type { Field } from './manifest.ts';

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
export const schemaOf = (appId: string) => `app_${appId.replaceAll('-', '_')}`;
export const tableName = (appId: string, model: string) => `${quoted(schemaOf(appId))}.${quoted(model)}`;

// A colon is in no model's name, so these clash with none.
export const linkName = ({ name, target }: Field) => `${name}:${digestOf(target).slice(0, 8)}`;
export const indexName = (model: string, fields: string[]) => `${model}:${digestOf(fields).slice(0, 8)}`;
