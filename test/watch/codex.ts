// What tests of Codex's own sessions share.
import { waitUntil } from '../../src/os/wait.ts';
import { gate, tool } from '../../src/testing/index.ts';

/** Lets the older model ask, and keeps Codex from offering a newer one. */
export const ASKS = `features.default_mode_request_user_input = true
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
`;
/** Unlike the newest model's, its questions stop the turn. */
export const OLDER = ['-m', 'gpt-5.5'];
export const DIALOG = /Would you like to/;

/** A command that leaves Codex's sandbox, and so needs approval. */
export const outside = (command) => tool('Bash', { command, dangerouslyDisableSandbox: true });

export const question = tool('request_user_input', {
  questions: [
    {
      id: 'db',
      header: 'Database',
      question: 'Which database?',
      options: ['Postgres', 'SQLite'].map((label) => ({ label, description: label })),
    },
  ],
});

/** Opens Codex, and trusts the new hooks as a person does. */
export async function openAndTrust(rig, options = {}) {
  const session = await rig.terminal(['codex'], options);
  await session.waitForScreen('Trust all and continue');
  // Codex ignores keys in a dialog's first moments. Unlike an arrow, a digit can be pressed twice.
  const isPicked = async () => (await session.screen()).includes('› 2. Trust all');
  do await session.press('2');
  while (!(await waitUntil(isPicked, { timeoutMs: 1500 })));
  await session.press('Enter');
  await session.waitForScreen(/^› Ask Codex.* · /ms);
  return session;
}

/**
 * A script in which the main agent spawns a subagent and waits for it. The subagent starts only
 * then, since a wait for one that has finished lasts its whole timeout.
 */
export function delegating(rig, task, { afterwards, subagent }) {
  const waiting = gate();
  const main = [
    tool('collaboration__spawn_agent', task),
    tool('collaboration__wait_agent', { timeout_ms: 240_000 }),
    ...afterwards,
  ];
  const own = subagent.map((reply) => ({ ...reply, after: waiting }));
  return ({ sessionId }) => {
    if (sessionId !== rig.model.requests[0].sessionId) return own.shift();
    if (main.length === afterwards.length + 1) waiting.open();
    return main.shift();
  };
}
