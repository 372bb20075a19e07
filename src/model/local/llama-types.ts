import type * as LlamaCpp from 'node-llama-cpp' with { 'resolution-mode': 'import' };

export type Library = typeof LlamaCpp;
export type LlamaToken = LlamaCpp.Token;
export type TokenBias = LlamaCpp.TokenBias;
export type Weights = LlamaCpp.LlamaModel;
export type Sequence = LlamaCpp.LlamaContextSequence;
export type ChatWrapper = LlamaCpp.ChatWrapper;
export type EvaluationInput = LlamaCpp.ControlledEvaluateInputItem;
export type Llama = LlamaCpp.Llama;
