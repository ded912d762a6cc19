// `belay/testing`: run the real Claude Code offline, against a scripted model.
export type { Finished, Running, RunOptions } from './child.ts';
export { type ScriptedModel, startModel } from './model.ts';
export type { Gate, Reply, ReplyOptions, Usage } from './replies.ts';
export { apiError, bash, gate, say, together, tool, usageLimit } from './replies.ts';
export type { ModelRequest } from './request.ts';
export { createRig, type Rig, type RigOptions } from './rig.ts';
export { byPrompt, perSession, type Responder, type Script } from './script.ts';
export type { Terminal } from './terminal.ts';
export { waitFor } from './wait.ts';
