import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from 'd3-force';
import { useMemo } from 'react';
import type { Output } from '../../data/api.ts';
import { nameOf } from '../../data/url.ts';

type File = Output<'index.map'>['files'][number];

const MOST_LABELS = 24;

function layOut(files: File[]) {
  const linked = new Set(files.flatMap(({ path, imports }) => (imports.length > 0 ? [path, ...imports] : [])));
  const shown = files.filter(({ path }) => linked.size === 0 || linked.has(path));
  const top = Math.max(...shown.map(({ rank }) => rank));
  const nodes = shown.map(({ path, rank, imports }) => ({
    path,
    imports,
    radius: 4 + 16 * Math.sqrt(rank / top),
    x: Number.NaN,
    y: Number.NaN,
  }));
  const byPath = new Map(nodes.map((node) => [node.path, node]));
  const edges = nodes.flatMap((source) =>
    source.imports.flatMap((path) => byPath.get(path) ?? []).map((target) => ({ source, target })),
  );
  forceSimulation(nodes)
    .force('imports', forceLink(edges).distance(60))
    .force('apart', forceManyBody().strength(-140))
    .force(
      'room',
      forceCollide<(typeof nodes)[number]>(({ radius }) => radius + 6),
    )
    .force('x', forceX().strength(0.08))
    .force('y', forceY().strength(0.11))
    .stop()
    .tick(250);
  const [width = 0, height = 0] = (['x', 'y'] as const).map(
    (axis) => 2 * Math.max(110, ...nodes.map((node) => Math.abs(node[axis]) + 50)),
  );
  return { nodes, edges, width, height };
}

/** Where an arrow's head is not hidden by the circle that it points at. */
function endAtRim({ source, target }: ReturnType<typeof layOut>['edges'][number]) {
  const angle = Math.atan2(target.y - source.y, target.x - source.x);
  return { x2: target.x - target.radius * Math.cos(angle), y2: target.y - target.radius * Math.sin(angle) };
}

const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/') + 1);

/** A circle for each file, sized by its PageRank and coloured by its folder. */
export function Graph({ files, chosen, choose }: { files: File[]; chosen?: string; choose(path: string): void }) {
  const content = JSON.stringify(files);
  const { nodes, edges, width, height } = useMemo(() => layOut(JSON.parse(content)), [content]);
  const folders = [...new Set(nodes.map(({ path }) => folderOf(path)))];
  const isNear = ({ source, target }: (typeof edges)[number]) => source.path === chosen || target.path === chosen;
  const near = new Set(edges.filter(isNear).flatMap(({ source, target }) => [source, target]));
  const fontSize = Math.max(11, width / 44);
  // The chosen file first, then by rank, as far as each label has room.
  const labelled: typeof nodes = [];
  for (const node of nodes.toSorted((a, b) => Number(b.path === chosen) - Number(a.path === chosen))) {
    const overlaps = (other: typeof node) =>
      Math.abs(other.y - other.radius - node.y + node.radius) < 1.2 * fontSize &&
      Math.abs(other.x - node.x) < 0.3 * fontSize * (nameOf(other.path) + nameOf(node.path)).length;
    if (labelled.length < MOST_LABELS && (near.size === 0 || near.has(node)) && !labelled.some(overlaps))
      labelled.push(node);
  }
  return (
    // The list of files below does the same for a keyboard or a screen reader.
    <svg
      className="graph"
      viewBox={`${-width / 2} ${-height / 2} ${width} ${height}`}
      role="img"
      aria-label="The files and their imports"
      fontSize={fontSize}
    >
      <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">
        <path d="M0 1 8 4 0 7z" />
      </marker>
      {edges.map((edge) => (
        <line
          key={`${edge.source.path} ${edge.target.path}`}
          className={isNear(edge) ? 'near' : undefined}
          x1={edge.source.x}
          y1={edge.source.y}
          {...endAtRim(edge)}
        />
      ))}
      {nodes.map(({ path, x, y, radius }) => (
        <g key={path} aria-current={path === chosen || undefined} cursor="pointer" onPointerUp={() => choose(path)}>
          <title>{path}</title>
          <circle cx={x} cy={y} r={radius} fill={`oklch(0.68 0.13 ${190 + 137.5 * folders.indexOf(folderOf(path))})`} />
        </g>
      ))}
      {labelled.map(({ path, x, y, radius }) => (
        <text key={path} x={x} y={y - radius - 3}>
          {nameOf(path)}
        </text>
      ))}
    </svg>
  );
}
