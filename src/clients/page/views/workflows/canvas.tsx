import {
  Background,
  Controls,
  type Edge,
  MarkerType,
  type Node,
  ReactFlow,
  useEdgesState,
  useNodesState,
} from '@xyflow/react';
import '@xyflow/react/dist/style.css';
import './canvas.css';
import { useEffect } from 'react';
import { stagesOf } from '../../../shared/graph.ts';
import { Badge } from '../../parts/basics.tsx';

const GRID = { x: 180, y: 110 };

interface Props {
  steps: { id: string; needs: string[]; state?: string }[];
  /** With these, it can be edited. */
  onLink?(from: string, to: string, isLinked: boolean): void;
  chosen?: string;
  onChoose?(id: string): void;
}

/** The steps lay themselves out, since a workflow's file holds no positions. */
export function Canvas({ steps, chosen, onLink, onChoose }: Props) {
  const [nodes, setNodes, onNodesChange] = useNodesState<Node>([]);
  const [edges, setEdges, onEdgesChange] = useEdgesState<Edge>([]);
  const drawn = JSON.stringify(steps.map(({ id, needs, state }) => ({ id, needs, state })));
  useEffect(() => {
    const all: Props['steps'] = JSON.parse(drawn);
    const placed = stagesOf(all).flatMap((stage, row) =>
      stage.map((step, column) => ({
        ...step,
        position: { x: (column - stage.length / 2) * GRID.x, y: row * GRID.y },
      })),
    );
    setNodes((old) =>
      placed.map(({ id, state, position }) => ({
        ...old.find((node) => node.id === id),
        id,
        position,
        ariaLabel: `Step ${id}`,
        deletable: false,
        data: {
          label: (
            <>
              <strong>{id}</strong> {state && state !== 'backlog' && <Badge>{state}</Badge>}
            </>
          ),
        },
      })),
    );
    setEdges(
      all.flatMap(({ id, needs, state }) =>
        needs.map((need) => ({
          id: `${need} ${id}`,
          source: need,
          target: id,
          animated: state === 'running',
          markerEnd: { type: MarkerType.ArrowClosed },
        })),
      ),
    );
  }, [drawn, setNodes, setEdges]);
  return (
    <div className="canvas">
      <ReactFlow
        key={stagesOf(steps)
          .map((stage) => stage.length)
          .join()}
        {...{ edges, onEdgesChange }}
        nodes={onChoose ? nodes.map((node) => ({ ...node, selected: node.id === chosen })) : nodes}
        onNodesChange={(changes) => {
          onNodesChange(changes);
          for (const change of changes) if (change.type === 'select' && change.selected) onChoose?.(change.id);
        }}
        multiSelectionKeyCode={null}
        selectionKeyCode={null}
        fitView
        fitViewOptions={{ maxZoom: 1 }}
        nodesDraggable={false}
        nodesConnectable={Boolean(onLink)}
        deleteKeyCode={onLink ? ['Backspace', 'Delete'] : null}
        onConnect={({ source, target }) => onLink?.(source, target, true)}
        onEdgesDelete={([edge]) => edge && onLink?.(edge.source, edge.target, false)}
      >
        <Background />
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}
