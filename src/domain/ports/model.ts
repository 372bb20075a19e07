import type { JsonObject } from '../json';
import type { PartHealth, ProgressListener } from './health';

export type ModelStep =
  | 'answer'
  | 'analysis'
  | 'specification'
  | 'pseudocode'
  | 'architecture'
  | 'red'
  | 'green'
  | 'repair'
  | 'refactor'
  | 'completion'
  | 'review'
  /** Picks the task's `job`. */
  | 'triage'
  /** Summarises a conversation that nears the end of the context. */
  | 'compact'
  /** Finds out whether a server's model calls tools. */
  | 'probe';

export interface ModelRequest {
  taskId: string;
  step: ModelStep;
  system: string;
  prompt: string;
  /** The start of the reply, written for the model. Only for a model that `takesPrefix`. */
  prefix?: string;
  /** The reply ends before the first of these. Only for a model that `takesPrefix`. */
  stop?: string[];
  maxTokens: number;
  temperature: number;
  seed?: number;
}

export interface ModelUsage {
  /** The whole prompt, cached or not. */
  inputTokens: number;
  /** The part of `inputTokens` that the provider read from its cache. */
  cachedInputTokens?: number;
  /** Includes reasoning. */
  outputTokens: number;
  /** Absent where the price is unknown. */
  costUsd?: number;
}

export interface ModelReply extends ModelUsage {
  /** What the model wrote, without the prefix. */
  text: string;
  /** The reply hit `maxTokens` or the end of the context. */
  cutOff: boolean;
  durationMs: number;
}

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema of type `object`. */
  parameters: JsonObject;
}

export interface ToolCall {
  /** Unique within its message. */
  id: string;
  /** As the model wrote it, so it may name no tool. */
  name: string;
  /** JSON text as the model wrote it, so it may not parse, or not fit the tool's schema. */
  arguments: string;
}

export interface UserMessage {
  role: 'user';
  text: string;
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  toolCalls: ToolCall[];
  /**
   * The model's reasoning blocks and their signatures. Store it and hand it back unchanged, with the
   * same `text` and `toolCalls`. It is left out of a request to any other model.
   */
  reasoning?: JsonObject;
}

/** Each call of an assistant message needs one, before any other message. */
export interface ToolResult {
  role: 'tool';
  callId: string;
  text: string;
  isError?: boolean;
}

/** Plain JSON, so a conversation can be stored. */
export type ModelMessage = UserMessage | AssistantMessage | ToolResult;

/** A provider's cache holds while `system` and `tools` stay the same and `messages` only grows. */
export interface ConverseRequest {
  taskId: string;
  step: ModelStep;
  system: string;
  tools: ToolDefinition[];
  /** Starts with a user message, and ends with one or with a tool result. */
  messages: ModelMessage[];
  /** For the text and the tool calls. Room to reason is added, and the model's own cap applies. */
  maxTokens: number;
}

export interface ConverseReply {
  message: AssistantMessage;
  /** The reply hit `maxTokens` or the end of the context, so its last tool call may be incomplete. */
  cutOff: boolean;
  usage: ModelUsage;
  durationMs: number;
}

export interface ModelProfile {
  /** As `SPARC_MODEL` would name the model really in use. */
  name: string;
  contextTokens: number;
  /** Nobody said what the context is, so `contextTokens` is a low guess. An overflow still shows. */
  contextIsGuessed?: boolean;
  takesPrefix: boolean;
  /** Calls that it can usefully serve at once. */
  concurrency: number;
  /** Whether `converse` gives tool calls. Absent: ask `probeTools`, and without that, no. */
  callsTools?: boolean;
}

export interface ModelCall {
  signal?: AbortSignal;
  onText?: (text: string) => void;
}

export interface Model {
  /** Downloads and loads what is missing. Safe to call again, and implied by the other calls. */
  prepare(onProgress?: ProgressListener): Promise<ModelProfile>;
  /** Throws `ModelBusyError` when a retry may help, else `PermanentError`. */
  generate(request: ModelRequest, call?: ModelCall): Promise<ModelReply>;
  /**
   * One turn of a conversation with tools. Fails as `generate` does; a conversation that no longer
   * fits the context is a `ContextOverflowError`.
   */
  converse?(request: ConverseRequest, call?: ModelCall): Promise<ConverseReply>;
  /** Finds out `callsTools` by one small paid call, and remembers it. Fails as `generate` does. */
  probeTools?(taskId: string, call?: ModelCall): Promise<boolean>;
  /** Quick, and never a paid call. */
  health(): Promise<PartHealth>;
  close(): Promise<void>;
}
