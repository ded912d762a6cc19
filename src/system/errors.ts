/** A failure that the user can act on: printed as its cause and its mend, with no stack trace. */
export class BelayError extends Error {
  readonly mend: string | undefined;
  readonly exitCode: number = 1;

  constructor(message: string, mend?: string, options?: ErrorOptions) {
    super(message, options);
    this.name = 'BelayError';
    this.mend = mend;
  }
}

/** The command was called wrongly. */
export class UsageError extends BelayError {
  override readonly exitCode: number = 2;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function mendOf(error: unknown): string | undefined {
  return error instanceof BelayError ? error.mend : undefined;
}

/** An error's cause, then its mend if it has one. */
export function describeError(error: unknown, between = ' '): string {
  return [messageOf(error), mendOf(error)].filter(Boolean).join(between);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}
