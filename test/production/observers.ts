import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { KEY } from './topology';

export interface Sample {
  name: string;
  labels: Record<string, string>;
  value: number;
}

/** Throws on a line that is not Prometheus's text format. */
export async function scrape({ url }: { url: string }): Promise<Sample[]> {
  const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${KEY}` } });
  if (!response.ok) throw new Error(`/metrics answered ${response.status}`);
  const lines = (await response.text()).split('\n').filter((line) => line && line[0] !== '#');
  return lines.map((line) => {
    const [, name, labels = '', value] = /^([a-z_]\w*)(?:\{(.*)\})? (\S+)$/.exec(line)!;
    const pairs = [...labels.matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1));
    return { name: name!, labels: Object.fromEntries(pairs), value: Number(value) };
  });
}

export function sum(samples: Sample[], name: string, labels: Record<string, string> = {}): number {
  return samples
    .filter((sample) => sample.name === name)
    .filter((sample) =>
      Object.entries(labels).every(([key, value]) => sample.labels[key] === value),
    )
    .reduce((total, { value }) => total + value, 0);
}

/** Takes OTLP/HTTP JSON on loopback. */
export async function startCollector() {
  const spans: any[] = [];
  const requests: { path?: string; authorization?: string }[] = [];
  const plain = (attributes: any[]) =>
    Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
  const server = createServer(async (request, response) => {
    const sent = await readText(request).catch(() => undefined);
    if (sent === undefined) return;
    const body = JSON.parse(sent);
    requests.push({ path: request.url, authorization: request.headers.authorization });
    for (const { resource, scopeSpans } of body.resourceSpans) {
      for (const span of scopeSpans.flatMap((scope: any) => scope.spans)) {
        const attributes = plain(span.attributes);
        spans.push({ ...span, attributes, resource: plain(resource.attributes) });
      }
    }
    response.setHeader('content-type', 'application/json').end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    spans,
    requests,
    close: () => void server.close().closeAllConnections(),
  };
}
