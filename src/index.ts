export { z } from 'zod';
export type {
  AgentStepOptions,
  AskOptions,
  Duration,
  Item,
  MergeOptions,
  MergeResult,
  Pipeline,
  PipelineContext,
  PipelineOptions,
  ShellOptions,
  ShellResult,
  StepOptions,
} from './run/pipeline/api.ts';
export { pipeline } from './run/pipeline/define.ts';
export { StepError } from './run/pipeline/step-error.ts';
