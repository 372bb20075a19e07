declare module 'autocannon' {
  interface Options {
    url: string;
    method: string;
    headers: Record<string, string>;
    body: string;
    connections: number;
    /** In seconds. */
    duration?: number;
    /** Requests to make, in place of a duration. */
    amount?: number;
    verifyBody(body: string): boolean;
  }

  interface Result {
    duration: number;
    requests: { total: number };
    errors: number;
    non2xx: number;
    mismatches: number;
  }

  export default function autocannon(options: Options): Promise<Result>;
}
