// A step's MCP server.
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { FINISHING_TOOLS, SERVER_NAME, type StepRoutes } from '../../agents/step.ts';
import { summariseRequest } from '../../agents/tool-request.ts';
import { messageOf } from '../../domain/errors.ts';
import { asString, type JsonObject } from '../../domain/json.ts';
import { version } from '../../domain/version.ts';
import type { Conduct } from './conduct.ts';
import type { AgentHost } from './contract.ts';
import { failed } from './endings.ts';
import { type RunningStep, safeLine } from './step.ts';
import { UNREAD_MESSAGE } from './wording.ts';

/** Each returns what the model is told, or throws what it must fix. */
export interface StepTools {
  submit(result: unknown): Promise<string>;
  ask(question: string, choices: string[]): string;
  giveUp(reason: string): string;
  check(): Promise<string>;
  learn(note: string): Promise<string>;
  context(): string | Promise<string>;
  search(query: string): string | Promise<string>;
  /** The agent has the list of tools. */
  listed(): void;
}

interface Tool {
  description: string;
  inputSchema: JsonObject;
  call(input: JsonObject): string | Promise<string>;
}

const text = (longest: number): z.ZodString => z.string().trim().min(1).max(longest);

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: (input: z.infer<z.ZodObject<Shape>>) => string | Promise<string>,
): Tool {
  const schema = z.object(shape);
  return {
    description,
    inputSchema: z.toJSONSchema(schema, { io: 'input' }),
    call(input) {
      const parsed = schema.safeParse(input);
      if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
      return run(parsed.data);
    },
  };
}

export function serveTools(
  step: StepTools,
  submitSchema: JsonObject,
  around: StepRoutes['aroundTool'] = async (_, run) => run(),
): (request: Request) => Promise<Response> {
  const tools: Record<string, Tool> = {
    submit: {
      description:
        'Finishes this step with its result. This is the only way to succeed. Call it last, ' +
        'and alone.',
      inputSchema: submitSchema,
      call: ({ result }) => step.submit(result),
    },
    ask: tool(
      'Asks the person a question that you cannot settle yourself. The step waits, ' +
        'and their answer is your next message.',
      { question: text(8000), choices: z.array(text(500)).max(20).optional() },
      ({ question, choices = [] }) => step.ask(question, choices),
    ),
    check: tool(
      'Runs the check that decides whether the work is done, as belay will after you submit.',
      {},
      () => step.check(),
    ),
    give_up: tool(
      'Ends this step without success, when the task cannot be done. Say why, ' +
        'and what you tried. Your files are kept.',
      { reason: text(8000) },
      ({ reason }) => step.giveUp(reason),
    ),
    learn: tool(
      'Records a short, lasting lesson about this project for later sessions. ' +
        'Not for progress notes.',
      { note: text(8000) },
      ({ note }) => step.learn(note),
    ),
    context: tool(
      "Gives the item being worked on, the project's rules and recent lessons.",
      {},
      () => step.context(),
    ),
    search: tool("Searches this project's earlier sessions.", { query: text(1000) }, ({ query }) =>
      step.search(query),
    ),
  };

  // The low-level server, since `submit` words its own errors about a schema that may not be zod's.
  return createMcpHandler(() => {
    const server = new Server({ name: SERVER_NAME, version }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', () => {
      step.listed();
      return {
        tools: Object.entries(tools).map(([name, { description, inputSchema }]) => ({
          name,
          description,
          inputSchema: { ...inputSchema, type: 'object' as const },
          // Plan mode refuses any other tool, and none of these changes the user's files.
          annotations: { readOnlyHint: true },
        })),
      };
    });
    server.setRequestHandler('tools/call', async ({ params }) => {
      try {
        const called = Object.hasOwn(tools, params.name) ? tools[params.name] : undefined;
        if (!called) throw new Error(`There is no tool named ${params.name}.`);
        const { name, arguments: input = {}, _meta: meta = {} } = params;
        const said = await around({ name, input, meta }, () => called.call(input));
        return { content: [{ type: 'text', text: said }] };
      } catch (error) {
        return { content: [{ type: 'text', text: messageOf(error) }], isError: true };
      }
    });
    return server;
  }).fetch;
}

export function stepTools(
  step: RunningStep,
  conduct: Conduct,
  {
    hasUnread,
    check,
    listed,
  }: Pick<StepTools, 'listed'> & { hasUnread(): boolean; check(): ReturnType<AgentHost['check']> },
): StepTools {
  const { host, schema } = step;
  let warned = false;

  /** Finishing now would lose a message that `send` has reported as delivered. */
  function requireAllRead(): void {
    warned = !warned && hasUnread();
    if (warned) throw new Error(UNREAD_MESSAGE);
  }

  return {
    async submit(result) {
      const verdict = await schema.accept(result);
      if ('problem' in verdict) {
        conduct.onRefusal();
        throw new Error(verdict.problem);
      }
      requireAllRead();
      conduct.end({ status: 'done', value: verdict.value }, true);
      return 'Submitted. Do nothing more.';
    },
    ask(question, choices) {
      requireAllRead();
      conduct.park({ kind: 'question', question, choices, message: safeLine(question) }, true);
      return 'Asked. The answer will come as the next message from the user.';
    },
    async check() {
      if (!step.spec.until?.command) return 'This step has no check.';
      const { passed, output, notice } = await check();
      return passed ? ['The check passes.', notice].filter(Boolean).join('\n\n') : output;
    },
    giveUp(reason) {
      requireAllRead();
      conduct.end(failed(`The agent gave up: ${reason}`, undefined), true);
      return 'Recorded. Do nothing more.';
    },
    async learn(note) {
      await host.learn(note, step.sessionId);
      return 'Recorded.';
    },
    context: async () => (await host.context()) || 'There is nothing to add to your prompt.',
    search: (query) => host.search(query),
    listed,
  };
}

const OWN_TOOL = /^mcp__belay__(\w)/;

/** A call as a line of a run's log. belay's own tools read as what they do. */
export function describeCall(tool: string, input: JsonObject): string {
  const [submit, ask, giveUp] = FINISHING_TOOLS;
  if (tool === submit)
    return `Submit: ${asString(input.result) ?? JSON.stringify(input.result ?? input)}`;
  if (tool === ask) return `Ask: ${asString(input.question) ?? ''}`;
  if (tool === giveUp) return `Give up: ${asString(input.reason) ?? ''}`;
  return summariseRequest(
    tool.replace(OWN_TOOL, (_, first) => first.toUpperCase()),
    input,
  );
}
