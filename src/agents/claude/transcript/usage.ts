import type { RecordedCost, ResponseUsage } from '../../../domain/entry.ts';
import { asNumber, asObject, asString, type JsonObject } from '../../../domain/json.ts';
import { count } from '../../collector.ts';

export function readUsage(
  message: JsonObject,
  fallbackId: string,
  at: number,
): ResponseUsage | undefined {
  const usage = asObject(message.usage);
  if (!usage) return undefined;
  const split = asObject(usage.cache_creation);
  const cacheWrite1h = count(split?.ephemeral_1h_input_tokens);
  const written = count(
    usage.cache_creation_input_tokens ?? count(split?.ephemeral_5m_input_tokens) + cacheWrite1h,
  );
  return {
    messageId: asString(message.id) ?? fallbackId,
    at,
    model: asString(message.model) ?? 'unknown',
    input: count(usage.input_tokens),
    output: count(usage.output_tokens),
    cacheRead: count(usage.cache_read_input_tokens),
    cacheWrite5m: Math.max(0, written - cacheWrite1h),
    cacheWrite1h: Math.min(written, cacheWrite1h),
    webSearches: count(asObject(usage.server_tool_use)?.web_search_requests),
    fast: usage.speed === 'fast',
    usGeo: usage.inference_geo === 'us',
  };
}

/**
 * A response is written as several lines, and in some versions only the last has the final counts.
 */
export function raiseUsage(usage: ResponseUsage, later: ResponseUsage): void {
  for (const field of [
    'input',
    'output',
    'cacheRead',
    'cacheWrite5m',
    'cacheWrite1h',
    'webSearches',
  ] as const) {
    usage[field] = Math.max(usage[field], later[field]);
  }
  usage.fast ||= later.fast;
  usage.usGeo ||= later.usGeo;
}

export function readCost(record: JsonObject, at: number): RecordedCost | undefined {
  const totalUsd = asNumber(record.totalCostUSD);
  if (totalUsd === undefined) return undefined;
  const models = Object.entries(asObject(record.modelUsage) ?? {});
  return {
    at,
    countedSince: asNumber(record.startTime) ?? 0,
    totalUsd,
    outputTokens: models.reduce((sum, [, used]) => sum + count(asObject(used)?.outputTokens), 0),
    usdByModel: Object.fromEntries(
      models.map(([model, used]) => [model, asNumber(asObject(used)?.costUSD) ?? 0]),
    ),
  };
}
