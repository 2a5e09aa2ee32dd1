// A clean file of each kind that people write, and how the product reads its bytes.
import { readFileSync } from 'node:fs';
import { parseManifest } from '../../src/apps/parse.ts';
import { parseWorkflow } from '../../src/automation/workflows/parse.ts';
import { parseConfig } from '../../src/core/config/parse.ts';
import { homeSettings, projectSettings } from '../../src/core/config/schema.ts';
import { readMcpFile } from '../../src/core/projects/mcp-file.ts';
import { installed } from '../../src/install.ts';
import { AGENTS } from '../../src/knowledge/agents/agents.ts';
import { toEntry } from '../../src/knowledge/agents/library.ts';
import { SKILLS } from '../../src/knowledge/agents/skills.ts';
import { Refusal } from '../../src/lib/refusal.ts';
import { decodeText } from '../../src/lib/text/file.ts';

const CONFIG = `# Mine
max_concurrent = 2
daily_cap_usd = 12.5
allow = ["npm test", "git status"]
check = """
make
make test"""

[projects."/work shop/café"]
mode = "reviewed"
`;

const TEAM = `[teams.web]
pattern = "crew"
leader = "lead"
members = ["lead", { name = "ui", role = "coder", tier = "easy" }]
`;

const WORKFLOW = `name: feature
on:
  schedule: 0 9 * * 1-5
steps:
  - id: plan
    prompt: "Plan the café's menu: {{ brief }}"
  - id: note
    needs: [plan]
    env:
      PLAN: "{{ steps.plan.output }}"
    run: |
      echo "$PLAN" > plan.md
      make
`;

const AGENT = `---
name: critic
description: Use when: the café's tests fail
tier: easy
tools: Read, Bash(git diff:*)
disallowedTools:
  - Write
---
You review changes.

Be brief.
`;

const SKILL = `---
name: release
description: >-
  How the café's site
  is released
---
# Release

Tag it.
`;

const MCP = `{
  "mcpServers": {
    "files": { "command": "node", "args": ["café.js"], "env": { "ROOT": "." } },
    "docs": { "type": "http", "url": "https://example.com/mcp" }
  }
}
`;

function readServers(bytes) {
  const { servers, faults } = readMcpFile(bytes);
  if (faults.length > 0) throw new Refusal('invalid', faults.join('\n'));
  return servers;
}

const asText = (parse) => (bytes, name) => parse(decodeText(bytes, name), name);
const onShelf = (shelf) => asText((text, name) => shelf.read(toEntry(name, text)));

export const FILES = {
  'config.toml': { sample: CONFIG, read: (bytes, name) => parseConfig(homeSettings, bytes, name) },
  'team.toml': { sample: TEAM, read: (bytes, name) => parseConfig(projectSettings, bytes, name) },
  'workflow.yaml': { sample: WORKFLOW, read: asText(parseWorkflow) },
  'app.yaml': {
    sample: readFileSync(installed('examples', 'apps', 'expenses', 'app.yaml'), 'utf8'),
    read: asText(parseManifest),
  },
  'agent.md': { sample: AGENT, read: onShelf(AGENTS) },
  'SKILL.md': { sample: SKILL, read: onShelf(SKILLS) },
  '.mcp.json': { sample: MCP, read: readServers },
};
