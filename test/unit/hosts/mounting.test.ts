import { A2AWebStandardApp, agentCardHandler } from '../../../src/hosts/web-standard';
import { findRestBasePath, isAgentRoute } from '../../../src/http';

test.each([
  ['/a/b/tasks/1:cancel', '', 'a/b'],
  ['/tasks/tasks/1/pushNotificationConfigs/2', '', 'tasks'],
  ['/api/v1/tasks', '', 'api'],
  ['/api/v1/tasks', '1.0', 'api/v1'],
  ['/api/messages', '', undefined],
])('REST at %s with the version "%s" is mounted at %s', (path, version, base) => {
  const request = new Request(`http://localhost${path}`, { headers: { 'a2a-version': version } });
  expect(findRestBasePath(request)).toBe(base);
});

test("at the root, an app's home page and its other verbs stay its own", () => {
  const routes = [
    'GET /',
    'POST /tasks',
    'DELETE /tasks/1',
    'POST /messages',
    'POST /',
    'GET /tasks',
  ];
  const ours = routes.filter((route) => isAgentRoute(...(route.split(' ') as [string, string])));
  expect(ours).toEqual(['POST /', 'GET /tasks']);
});

test('an agent that was not awaited is refused at once, with the cure', () => {
  const options: any = { agent: Promise.resolve() };
  expect(() => new A2AWebStandardApp(options)).toThrow('awaited result of startAgent');
  expect(() => agentCardHandler(options)).toThrow('awaited result of startAgent');
});
