// The boundary around all that one step starts.
import type { Openings } from '../../domain/openings.ts';
import type { Blocked } from '../../domain/report.ts';
import type { Boundary } from '../../os/exec.ts';
import { onDemand } from '../../os/on-demand.ts';
import { redactValue } from '../../store/redact.ts';
import { blockedHost, type FailedCommand, findBlocked } from './blocked.ts';
import { hostEntry, isListed } from './hosts.ts';
import { type Area, type ItemSetting, type Policy, policyOf } from './policy.ts';

export const loadSandbox = onDemand(() => import('./sandbox.ts'));

const BLOCKED_KEPT = 50;

export interface StepSetting extends ItemSetting {
  /** Asked for at each use, since a person may allow a host for good meanwhile. */
  openings(): Openings;
  /** Asks a person. `signal` aborts when the answer no longer matters. */
  askHost(entry: string, signal: AbortSignal): Promise<boolean>;
  onBlocked(blocked: Blocked): void;
}

/** A boundary for one command. */
export interface CommandBoundary extends Boundary {
  /** Once the command has ended: what was blocked. A success is only asked about hosts. */
  explain(failure?: FailedCommand): Blocked[];
}

export class StepBoundary {
  /** For the report, and so redacted. */
  readonly blocked: Blocked[] = [];
  readonly #setting: StepSetting;
  readonly #decisions = new Map<string, Promise<boolean>>();

  constructor(setting: StepSetting) {
    this.#setting = setting;
  }

  policy(area: Area, env: NodeJS.ProcessEnv): Policy {
    return policyOf({ ...this.#setting, ...area }, this.#setting.openings(), env);
  }

  /** A person is asked once for each host and step. `refused` collects what they did not allow. */
  async mayReach(
    host: string,
    port: number,
    refused: Blocked[],
    signal: AbortSignal,
  ): Promise<boolean> {
    if (isListed(this.#setting.openings().hosts, host, port)) return true;
    const entry = hostEntry(host, port);
    const decision =
      this.#decisions.get(entry) ?? this.#setting.askHost(entry, signal).catch(() => false);
    this.#decisions.set(entry, decision);
    // A command may give up before anyone has answered.
    const blocked = blockedHost(entry);
    refused.push(blocked);
    const allowed = await decision;
    if (allowed && refused.includes(blocked)) refused.splice(refused.indexOf(blocked), 1);
    if (!allowed && signal.aborted) this.#decisions.delete(entry);
    return allowed;
  }

  /** Empties `refused`, adds what a failure shows, and records it all. */
  explain(policy: Policy, refused: Blocked[], failure?: FailedCommand): Blocked[] {
    const shown = failure ? findBlocked(policy, failure) : [];
    const all = [...refused.splice(0), ...shown];
    const distinct = [...new Map(all.map((one) => [one.what, one])).values()].slice(0, 10);
    for (const one of redactValue(distinct)) {
      if (this.blocked.length >= BLOCKED_KEPT || this.blocked.some(({ what }) => what === one.what))
        continue;
      this.blocked.push(one);
      this.#setting.onBlocked(one);
    }
    return distinct;
  }

  around(area: Area): CommandBoundary {
    const refused: Blocked[] = [];
    let policy: Policy | undefined;
    return {
      explain: (failure) => (policy ? this.explain(policy, refused, failure) : []),
      enclose: async (command) => {
        const { confine, openProxy } = await loadSandbox();
        const over = new AbortController();
        policy = this.policy(area, command.env);
        const proxy = await openProxy(command.env, (host, port) =>
          this.mayReach(host, port, refused, over.signal),
        );
        const confined = await confine(policy, proxy, command).catch((error) => {
          proxy[Symbol.dispose]();
          throw error;
        });
        return {
          ...confined,
          async [Symbol.asyncDispose]() {
            using _proxy = proxy;
            using _confined = confined;
            over.abort();
          },
        };
      },
    };
  }
}
