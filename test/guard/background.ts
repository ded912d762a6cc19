import { installHooks, openRig, waitFor } from '../support/live.ts';

/** A shell command that runs until the test writes the file `name`. */
export const until = (name) => `until [ -e ${name} ]; do sleep 0.1; done`;

export const subagent = (prompt) => ({
  description: 'helper',
  prompt,
  subagent_type: 'general-purpose',
  run_in_background: true,
});

export async function openGuardedRig({ install = true, ...options }) {
  const rig = await openRig({ settings: { permissions: { allow: ['Bash', 'Monitor'] } }, ...options });
  if (install) await installHooks(rig);
  return rig;
}

export async function sessionOf(rig, id) {
  const { sessions } = await rig.json(['status', '--all']);
  return sessions.find((session) => session.id === id || session.seat === id);
}

/** Waits until the guard holds the session for a task with these words in its name. */
export function heldFor(rig, { sessionId }, words) {
  const hasSocket = () => rig.exec(['test', '-S', `${rig.belayHome}/sockets/hold-${sessionId}.sock`]);
  return waitFor(async () => {
    const session = (await hasSocket()).exitCode === 0 && (await sessionOf(rig, sessionId));
    return session?.detail?.includes(words) && session;
  });
}
