// Gives each step of an item its boundary.

import type { Openings } from '../../domain/openings.ts';
import { describeBlocked } from '../boundary/blocked.ts';
import { StepBoundary } from '../boundary/boundary.ts';
import { readHost } from '../boundary/hosts.ts';
import { secretsAround } from '../boundary/neighbours.ts';
import { requireBoundary } from '../boundary/programs.ts';
import { removeScratch } from '../boundary/scratch.ts';
import { secretsOfCheckout } from '../boundary/secrets.ts';
import { rememberForProject, settingsFor } from '../defaults.ts';
import { askRegistries } from '../workspace/registries.ts';
import type { Boundaries, ItemContext } from './scope.ts';

/** Throws if the boundary cannot start. Dispose of it once nothing of the item runs. */
export async function openBoundaries(
  context: Omit<ItemContext, 'boundaries'>,
): Promise<Boundaries> {
  const { runId, spec, services, journal, item } = context;
  if (!spec.confined) return { of: () => undefined, [Symbol.dispose]() {} };
  await requireBoundary(spec.agent.agent);
  const { origin, project } = spec;
  const registries =
    spec.openings.registries ?? (origin.inPlace ? null : await askRegistries(origin.cwd));
  const given = [...spec.openings.hosts, ...(registries?.hosts ?? [])];
  const openings = (): Openings => {
    const hosts = [...given, ...settingsFor(project).allowHost.map(readHost)];
    return { ...spec.openings, registries, hosts };
  };
  const secrets = await Promise.all([
    origin.repo && !origin.inPlace ? secretsOfCheckout(origin.repo) : [],
    secretsAround(origin.repo ?? origin.cwd),
  ]).then((lists) => lists.flat());
  const owner = `${runId}/${item.id}`;
  const steps = new Map<string | null, StepBoundary>();

  function create(step: string | null): StepBoundary {
    return new StepBoundary({
      owner,
      openings,
      checkout: origin.repo,
      secrets,
      allow: spec.agent.allow ?? [],
      readOnly: spec.pipeline ? [spec.pipeline] : [],
      async askHost(host, signal) {
        const from = { item: item.id, step: step ?? 'setup', sessionId: '' };
        const summary = `Connect to ${host}`;
        const request = { tool: 'Network', input: {}, summary, rule: '', host };
        const answer = await services.desk.ask(from, request, signal);
        if (answer.allow && answer.always) rememberForProject(project, { allowHost: [host] });
        return answer.allow;
      },
      onBlocked: (blocked) =>
        journal.log({ at: Date.now(), step, kind: 'note', text: describeBlocked(blocked) }),
    });
  }

  return {
    of: (step) => steps.get(step) ?? steps.set(step, create(step)).get(step),
    [Symbol.dispose]: () => removeScratch(owner),
  };
}
