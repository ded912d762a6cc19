// What a pipeline's text says of its agent steps, before any of it runs.
import { type AnyNode, type ObjectExpression, type Program, parse } from 'acorn';
import { simple } from 'acorn-walk';
import type { AgentStepOptions } from './api.ts';
import { agentOptions } from './options.ts';

export interface WrittenStep {
  line: number;
  /** Those that are written out, or are constants at the top of the file. */
  options: Partial<AgentStepOptions>;
  /** Whether it may have this option with a value that is known only when it runs. */
  computes(option: string): boolean;
}

const UNKNOWN = Symbol('unknown');

/** Each call of `agent` in this JavaScript whose agent can be told. It may never be reached. */
export function writtenSteps(source: string): WrittenStep[] {
  const program = parse(source, { ecmaVersion: 'latest', sourceType: 'module', locations: true });
  const constants = constantsOf(program);
  const byName = new Map<unknown, WrittenStep>();
  const steps: WrittenStep[] = [];
  simple(program, {
    CallExpression({ callee, arguments: [name, given], loc }) {
      const called = callee.type === 'MemberExpression' ? callee.property : callee;
      if (called.type !== 'Identifier' || called.name !== 'agent') return;
      if (!name || given?.type !== 'ObjectExpression') return;
      const { fields, isOpen } = fieldsOf(given, constants);
      const computes = (key: string): boolean =>
        fields.has(key) ? fields.get(key) === UNKNOWN : isOpen;
      const options = Object.fromEntries([...fields].filter(([key]) => !computes(key)));
      if (computes('agent') || !agentOptions.safeParse({ prompt: '?', ...options }).success) return;
      if (!options.agent && ['resume', 'fork'].some((key) => fields.has(key) || isOpen)) {
        const parent = byName.get(options.resume ?? options.fork);
        if (!parent) return;
        options.agent = parent.options.agent;
      }
      const step = { line: loc?.start.line ?? 1, options, computes };
      byName.set(constantIn(name, constants), step);
      steps.push(step);
    },
  });
  return steps;
}

/** A name that is bound anywhere else too may mean that one. */
function constantsOf(program: Program): Map<string, unknown> {
  const bound: string[] = [];
  simple(program, {
    Pattern: (node) => void (node.type === 'Identifier' && bound.push(node.name)),
  });
  const constants = new Map<string, unknown>();
  for (const statement of program.body) {
    if (statement.type !== 'VariableDeclaration' || statement.kind !== 'const') continue;
    for (const { id, init } of statement.declarations) {
      if (id.type === 'Identifier' && init && bound.indexOf(id.name) === bound.lastIndexOf(id.name))
        constants.set(id.name, constantIn(init, constants));
    }
  }
  return constants;
}

/** It is open if a spread or a computed key may add fields, or replace those before it. */
function fieldsOf(
  { properties }: ObjectExpression,
  constants: Map<string, unknown>,
): { fields: Map<string, unknown>; isOpen: boolean } {
  const last = properties.findLastIndex((one) => one.type === 'SpreadElement' || one.computed);
  const fields = new Map<string, unknown>();
  for (const one of properties.slice(last + 1)) {
    if (one.type !== 'Property') continue;
    const key =
      one.key.type === 'Identifier' ? one.key.name : String(constantIn(one.key, constants));
    fields.set(key, constantIn(one.value, constants));
  }
  return { fields, isOpen: last >= 0 };
}

function constantIn(node: AnyNode | null, constants: Map<string, unknown>): unknown {
  if (node?.type === 'Literal') return node.value;
  if (node?.type === 'Identifier') return constants.get(node.name) ?? UNKNOWN;
  if (node?.type === 'TemplateLiteral' && node.expressions.length === 0)
    return node.quasis[0]?.value.cooked;
  if (node?.type === 'ArrayExpression') {
    const values = node.elements.map((element) => constantIn(element, constants));
    return values.includes(UNKNOWN) ? UNKNOWN : values;
  }
  if (node?.type !== 'ObjectExpression') return UNKNOWN;
  const { fields, isOpen } = fieldsOf(node, constants);
  return isOpen || [...fields.values()].includes(UNKNOWN) ? UNKNOWN : Object.fromEntries(fields);
}
