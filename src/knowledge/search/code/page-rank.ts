const DAMPING = 0.85;
const ROUNDS = 40;

/** Each file's PageRank over the imports, scaled so that the mean is 1. */
export function pageRank(imports: Map<string, string[]>): Map<string, number> {
  const numbers = new Map([...imports.keys()].map((path, number) => [path, number]));
  const edges = [...imports.values()].map((targets) => targets.map((path) => numbers.get(path) ?? 0));
  let ranks = edges.map(() => 1);
  for (let round = 0; round < ROUNDS; round++) {
    const unspent = ranks.reduce((sum, rank, from) => (edges[from]?.length ? sum : sum + rank), 0);
    const next = edges.map(() => 1 - DAMPING + (DAMPING * unspent) / edges.length);
    for (const [from, targets] of edges.entries())
      for (const to of targets) next[to] = (next[to] ?? 0) + (DAMPING * (ranks[from] ?? 0)) / targets.length;
    ranks = next;
  }
  return new Map([...numbers].map(([path, number]) => [path, Number(ranks[number]?.toPrecision(3))]));
}
