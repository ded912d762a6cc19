/** What a failed step throws, the first time and on every resume. */
export class StepError extends Error {
  /** The step's name. */
  readonly step: string;

  constructor(step: string, message: string) {
    super(message);
    this.name = 'StepError';
    this.step = step;
  }
}
