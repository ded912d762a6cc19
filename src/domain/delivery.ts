/** What `belay send --json` prints. */
export interface Delivery {
  delivered: 'stdin' | 'pane' | 'socket' | 'hold' | 'resume';
  /** The message is safely waiting, and the model has not been shown it yet. */
  queued: boolean;
  /** Always 0: a message arrives as it was written. */
  masked: number;
  sessionId: string;
  runId: string | null;
}

/** For a message that was to be typed, as the person's own words. */
export function describeTyped(delivery: Delivery): string {
  const relayed = ' It could not be typed there, so it arrives marked as relayed.';
  return describeDelivery(delivery) + (delivery.delivered === 'socket' ? relayed : '');
}

/** One sentence on what became of a message. */
export function describeDelivery({ delivered, queued, runId }: Delivery): string {
  const toStep = queued
    ? `Queued in the step: the model reads it after its current tool call or reply (${delivered}).`
    : `Delivered to the step (${delivered}).`;
  return {
    hold: queued
      ? 'Queued: the stop guard will relay it when the turn ends (hold).'
      : 'Delivered by the stop guard (hold).',
    socket: queued
      ? "Queued in the session's inbox: " +
        'the model reads it after its current tool call or dialog (socket).'
      : "Delivered to the session's inbox (socket).",
    stdin: toStep,
    pane: runId ? toStep : `Typed into its terminal${queued ? ', where it is queued' : ''} (pane).`,
    resume: `The session goes on with it, in run ${runId} (resume).`,
  }[delivered];
}
