import * as z from 'zod';
import { badInput } from '../../model/errors.ts';
import { TASK_ID_PATTERN } from '../../model/task-file.ts';
import type { TaskInfo } from '../../model/task.ts';

export const AGENT_SWE_FORMAT = 'agentswe';
export const REGISTRY_LIMIT_BYTES = 2 ** 20;

const names = z.array(z.string()).default([]);
const caseIds = z.array(z.string().regex(TASK_ID_PATTERN)).optional();

/** The fields of a task's task.json that are read. */
const Registry = z.object({
  id: z.string().regex(TASK_ID_PATTERN),
  family: z.enum(['creation', 'editing', 'optimization']),
  title: z.string(),
  tier: z.string().optional(),
  lite: z.boolean().optional(),
  runner: z.string(),
  roles: names,
  services: names,
  images: names,
  envs: names,
  host: z
    .object({
      cgroup_v2: z.boolean().optional(),
      systemd_delegation: z.boolean().optional(),
      kvm: z.boolean().optional(),
      host_tools: names,
      disk_gb: z.number().optional(),
      egress: z.string().optional(),
    })
    .prefault({}),
  upstream: z.object({ repo: z.string().nullish() }).nullish().catch(undefined),
  runner_config: z
    .object({
      pull_images: z.array(z.object({ ref: z.string() })).catch([]),
      assets: z.object({ files: z.array(z.object({ size: z.number().catch(0) })) }).catch({ files: [] }),
    })
    .catch({ pull_images: [], assets: { files: [] } }),
  protocol: z
    .object({
      case_timeout_sec: z.number().positive().max(86_400).default(600),
      max_dev_rounds: z.int().min(0).default(10),
      dev_cases: caseIds.catch(undefined),
      heldout_cases: caseIds.catch(undefined),
    })
    .prefault({}),
});
export type Registry = z.infer<typeof Registry>;

export function isRegistry(text: string): boolean {
  return /"family"\s*:\s*"(creation|editing|optimization)"/.test(text) && !text.includes('"formatVersion"');
}

export function parseRegistry(text: string, path: string): Registry {
  try {
    return Registry.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : 'It is not JSON.';
    throw badInput('bad-task', `${path} cannot be read as an AgentSWE task. ${cause}\nRestore it from the repository.`);
  }
}

function whyNot({ family, runner }: Registry): string | undefined {
  const way = `Run it with AgentSWE's own ${runner}; doctor lists what it needs.`;
  if (family === 'editing') return `An Editing task builds a pinned product in AgentSWE's own images. ${way}`;
  if (family === 'optimization') return `An Optimization task is scored by its source benchmark's harness. ${way}`;
  return undefined;
}

export function infoOf(folder: string, registry: Registry): TaskInfo {
  const { id, title, family, tier, lite, upstream } = registry;
  return {
    id,
    title,
    kind: 'fix',
    format: AGENT_SWE_FORMAT,
    path: folder,
    tags: [family, ...(tier ? [tier] : []), ...(lite ? ['lite'] : [])],
    repository: upstream?.repo ?? undefined,
    unsupported: whyNot(registry),
  };
}
