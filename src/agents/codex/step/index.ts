import { BelayError } from '../../../domain/errors.ts';
import type { ApiFailure, FailureKind, Steps } from '../../step.ts';
import { hasRollout } from '../history/files.ts';
import { codexProgram } from '../paths.ts';
import { codexVersion } from '../setup/program.ts';
import { checkOptions } from './options.ts';
import { LOGIN_FIX, startCodex } from './process.ts';

export const steps: Steps = {
  checkOptions,
  async tryProgram() {
    if (await codexVersion()) return;
    throw new BelayError(
      `\`${codexProgram()} --version\` prints no version.`,
      'Run that command to see why.',
    );
  },
  hasSession: hasRollout,
  classify,
  loginFix: LOGIN_FIX,
  backgroundNote: 'Nothing wakes you once your turn has ended, so wait for background work in it.',
  start: startCodex,
};

const PASSING =
  /^(?:rateLimitExceeded|serverOverloaded|internalServerError|\w+Unavailable|http\w+|response\w+)$/;

function classify({ code, status }: ApiFailure): FailureKind {
  if (code === 'unauthorized' || status === 401 || status === 403) return 'login';
  if (code.endsWith('SpendLimitExceeded') || status === 402) return 'billing';
  if (code === 'usageLimitExceeded') return 'usage-limit';
  if (status) return status >= 500 || [408, 409, 429].includes(status) ? 'passing' : 'lasting';
  return PASSING.test(code) ? 'passing' : 'lasting';
}
