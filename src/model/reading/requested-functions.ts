export interface Parameter {
  name: string;
  type?: string;
  isOptional: boolean;
}

export interface RequestedFunction {
  name: string;
  parameters: Parameter[];
  returnType?: string;
  /** The request declares it or asks for it, and does not merely mention it. */
  isDeclared: boolean;
}

export const BUILT_IN =
  /^(?:print|len|str|int|float|type|assert|expect|typeof|String|Number|O|function|async)$/;

const OPENING =
  /(?<![\w$.])([A-Za-z_$][\w$]*)(?:<[^()\n]{1,80}>)?( ?= ?(?:async )?(?:function ?)?)?\((?=\s*[\w$]+\?? ?[:,=)])/g;
const DECLARING =
  /\b(?:def|function|const|let|var|called|named|write|implement|create|define|signature):? +`?$/i;
const PARAMETER = /^([A-Za-z_$][\w$]*)(\?)?(?:\s*:\s*([^=]+?))?\s*(=[^]+)?$/;
const VALUE_WORD = /^(?:true|false|null|none|undefined|NaN)$/i;
const LONGEST_LIST = 400;

/** The parts of a list whose opening bracket is just before `text`, and what follows the list. */
function splitList(text: string): { parts: string[]; rest: string } | undefined {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: mark, index } of text.matchAll(/[()[\]{},<]|(?<![=-])>/g)) {
    if ('([{<'.includes(mark)) depth++;
    else if (depth > 0) depth -= Number(mark !== ',');
    else {
      parts.push(text.slice(start, index).trim());
      start = index + 1;
      if (mark !== ',') return { parts: parts.filter(Boolean), rest: text.slice(start) };
    }
  }
  return undefined;
}

function parameterOf(text: string): Parameter[] {
  const [, name, mark, type, preset] = PARAMETER.exec(text) ?? [];
  return name && !VALUE_WORD.test(name) ? [{ name, type, isOptional: !!(mark ?? preset) }] : [];
}

/** The functions that a request shows with their parameters, as in `def clamp(n, low, high)`. */
export function requestedFunctions(request: string): RequestedFunction[] {
  const found = new Map<string, RequestedFunction>();
  for (const { 0: opening, 1: name = '', 2: assigned, index } of request.matchAll(OPENING)) {
    const isDeclared = DECLARING.test(request.slice(Math.max(0, index - 20), index));
    if (BUILT_IN.test(name) || found.get(name)?.isDeclared || (assigned && !isDeclared)) continue;
    const start = index + opening.length;
    const list = splitList(request.slice(start, start + LONGEST_LIST));
    const parameters = list?.parts.flatMap(parameterOf) ?? [];
    if (!list || parameters.length === 0 || parameters.length < list.parts.length) continue;
    const returnType = /^ ?(?::|->) ?([\w[\]]+)/.exec(list.rest)?.[1];
    found.set(name, { name, parameters, returnType, isDeclared });
  }
  return [...found.values()];
}

/** The functions that are said to be async: their calls give a promise, not the stated value. */
export function asyncFunctions(request: string): Set<string> {
  const forms =
    /\basync(?:hronous)? +(?:function |def )?`?([\w$]+)|(?<![\w$])([\w$]+) ?= ?async\b/g;
  return new Set([...request.matchAll(forms)].map(([, after, before]) => after ?? before ?? ''));
}
