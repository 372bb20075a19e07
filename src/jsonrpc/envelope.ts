import type { JsonRpcId } from './messages';

function isStructured(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function isId(value: unknown): value is JsonRpcId {
  return value === null || typeof value === 'string' || Number.isFinite(value);
}

// Level by level, since recursion would overflow on the very input that this refuses.
function isDeeperThan(root: object, limit: number): boolean {
  let level = new Set([root]);
  for (let depth = 1; level.size > 0; depth++) {
    if (depth > limit) return true;
    const next = new Set<object>();
    for (const parent of level) {
      for (const child of Object.values(parent)) if (isStructured(child)) next.add(child);
    }
    level = next;
  }
  return false;
}

/** The id to answer with: the request's own wherever it has a usable one. */
export function idOf(request: unknown): JsonRpcId {
  return isStructured(request) && isId(request.id) ? request.id : null;
}

/** Why a value is no valid request, or `undefined` when it is one. */
export function envelopeProblem(request: unknown, maxDepth: number): string | undefined {
  if (!isStructured(request) || Array.isArray(request)) return 'A request must be a JSON object.';
  const { jsonrpc, method, id, params } = request;
  if (jsonrpc !== '2.0') return '"jsonrpc" must be the string "2.0".';
  if (typeof method !== 'string') return '"method" must be a string.';
  if (id !== undefined && !isId(id)) return '"id" must be a string, a number or null.';
  if (params !== undefined && !isStructured(params)) {
    return '"params" must be an object or an array, or be left out.';
  }
  if (isDeeperThan(request, maxDepth)) {
    return `The request is nested deeper than the JSON depth limit of ${maxDepth}.`;
  }
  return undefined;
}
