import type { Pipeline, PipelineFunction, PipelineOptions } from './api.ts';
import { checkOptions, pipelineOptions } from './options.ts';

/** Declares a pipeline: the function is run once for each item, and again on every resume. */
export function pipeline(run: PipelineFunction): Pipeline;
export function pipeline(options: PipelineOptions, run: PipelineFunction): Pipeline;
export function pipeline(
  first: PipelineOptions | PipelineFunction,
  second?: PipelineFunction,
): Pipeline {
  const [options, run] = typeof first === 'function' ? [{}, first] : [first, second];
  if (typeof run !== 'function')
    throw new TypeError('pipeline() takes an async function as its last argument.');
  checkOptions('pipeline()', pipelineOptions, options);
  return { options, run };
}

/**
 * What `belay run "task"` runs. Its check, limits and the rest come from the flags, as they do for
 * any pipeline.
 */
export function builtInPipeline(task: string | null, backlog: boolean): Pipeline {
  return pipeline(async ({ item, agent }) => {
    const parts = backlog ? [task, item.title, item.body] : [task];
    await agent('build', { prompt: parts.filter(Boolean).join('\n\n') });
  });
}
