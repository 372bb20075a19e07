export interface PartHealth {
  ok: boolean;
  /** What was found; when not ok, also the cure. */
  detail: string;
}

/** Reports a long step of getting ready, such as a download. */
export type ProgressListener = (progress: Progress) => void;

export interface Progress {
  label: string;
  /** Both are absent for a plain notice. */
  done?: number;
  total?: number;
  unit?: 'bytes' | 'items';
}
