/** The Keyword search attributes of a task's workflow. */
export const SEARCH_ATTRIBUTES = {
  phase: 'SparcPhase',
  state: 'SparcState',
  caller: 'SparcCaller',
  context: 'SparcContext',
  agentType: 'SparcAgentType',
} as const;

export type SearchValues = Partial<Record<keyof typeof SEARCH_ATTRIBUTES, string>>;

export interface KeywordPair {
  key: { name: string; type: 'KEYWORD' };
  value: string;
}

// The width of a Keyword column in Temporal's SQL schemas.
const MAX_KEYWORD_LENGTH = 255;

export function keywordPairs(values: SearchValues): KeywordPair[] {
  return Object.entries(SEARCH_ATTRIBUTES).flatMap(([field, name]) => {
    const value = values[field as keyof SearchValues];
    if (typeof value !== 'string' || value === '') return [];
    return [{ key: { name, type: 'KEYWORD' }, value: oneLine(value.slice(0, MAX_KEYWORD_LENGTH)) }];
  });
}

/**
 * Text as a Markdown code span, cut to about `maxBytes` of JSON. Escaping would not do:
 * renderers make links of bare addresses even so.
 */
export function asMarkdownText(text: string, maxBytes: number): string {
  const line = oneLine(text.trimStart().slice(0, maxBytes * 4)).replaceAll('`', "'");
  const encoder = new TextEncoder();
  let kept = '';
  let bytes = 0;
  for (const character of line) {
    bytes += encoder.encode(JSON.stringify(character)).length - 2;
    if (bytes > maxBytes) return `\`${kept}…\``;
    kept += character;
  }
  return kept === '' ? '' : `\`${kept}\``;
}

function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ').trim();
}
