/** Text in a workflow's payload: short text itself, anything else by its hash in the blob store. */
export type TextRef = string | { hash: string };
