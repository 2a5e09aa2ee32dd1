/** The zones to choose from. Intl leaves out UTC and the other names of a zone, so the one in use is added. */
export const timeZones = (inUse: string) => [...new Set(['UTC', inUse, ...Intl.supportedValuesOf('timeZone')])].sort();
