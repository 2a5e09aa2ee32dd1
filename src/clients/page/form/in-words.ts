/** Any value of a form, to be read by a person: a line for each item of a list. */
export function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join('\n');
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'object' || !value) return String(value ?? '');
  // An attached file, whose id says nothing.
  if ('fileId' in value && 'name' in value) return String(value.name);
  return Object.entries(value)
    .flatMap(([name, inner]) => (inWords(inner) ? `${name}: ${inWords(inner)}` : []))
    .join(', ');
}
