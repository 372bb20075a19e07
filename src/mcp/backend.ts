import type { Json, JsonObject } from '../domain/json';

// What the tools need of the agent, in the JSON of A2A 1.0. Over HTTP the agent is in this process.
// Over standard streams it is the server that every command uses.

export interface ClientPart {
  text?: string;
  /** Base64. */
  raw?: string;
  data?: Json;
  filename?: string;
}

export interface ClientMessage {
  messageId: string;
  role: 'ROLE_USER';
  parts: ClientPart[];
  taskId?: string;
  contextId?: string;
}

export interface ClientStatus {
  state: string;
  message?: { parts?: ClientPart[] };
}

export interface ClientTask {
  id: string;
  contextId?: string;
  status: ClientStatus;
  artifacts?: { artifactId: string; name?: string; parts?: ClientPart[] }[];
  metadata?: {
    sparc?: { phase?: string; verdict?: string | null };
    metrics?: { costUsd?: number };
  };
}

export interface ClientEvent {
  task?: ClientTask;
  statusUpdate?: { status: ClientStatus };
}

/** Each method throws an error whose message is fit for the caller. */
export interface TaskClient {
  send(message: ClientMessage, metadata?: JsonObject): Promise<{ task?: ClientTask }>;
  get(id: string): Promise<ClientTask>;
  cancel(id: string): Promise<ClientTask>;
  /** The id of a task's latest event; undefined once the task has ended. */
  position(id: string): Promise<string | undefined>;
  /** Until the task ends or asks for input: the events after `after`, or else the task and what follows. */
  follow(
    id: string,
    after: string | undefined,
    show: (event: ClientEvent) => void,
    signal: AbortSignal,
  ): Promise<void>;
}

/** A repository, as the parts and the task options that carry it. */
export interface SentRepository {
  parts: ClientPart[];
  options: JsonObject;
  /** What the caller should know of how its folder was read. */
  notes?: string[];
}

/** A repository that has been read or named, and waits for a server to be sent to. */
export type RepoUpload<Client> = (client: Client) => Promise<SentRepository>;

export interface Folders<Client> {
  /** The work tree as it stands. */
  pack(path: string): Promise<RepoUpload<Client>>;
  /** A base and a patch. With no `patch`, that is all the work since `base`, or since the last commit. */
  packChange(path: string, of: { patch?: string; base?: string }): Promise<RepoUpload<Client>>;
  /** The command line that applies a completed task's patch. */
  applyCommand(taskId: string): string;
}

export interface Backend<Client extends TaskClient = TaskClient> {
  /** Runs one tool call's work. If no server is up when `patience` aborts, it throws. */
  use<T>(work: (client: Client) => Promise<T>, patience: AbortSignal): Promise<T>;
  /** Only where the caller is the user of this machine. */
  folders?: Folders<Client>;
  /** Hears of a task that may outlast its call, and so its client. */
  keepWorking?(taskId: string): void;
  /** Hears that a task has ended, or asks for input. */
  letGo?(taskId: string): void;
}
