export const LONGEST_QUERY = 2000;
/** The most that one search gives. */
export const MOST_HITS = 100;
