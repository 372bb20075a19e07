import { cut } from './result';
import { defineTool } from './tool';

export const install = defineTool(
  'install',
  'Installs the packages that the manifests now ask for, and updates the lock file. The only way to get a package.',
  {},
  () => ({
    kind: 'work',
    subject: '',
    async run(checkout, call) {
      const { text, failed } = await checkout.install(call);
      return { text: cut(checkout.secrets.strike(text), () => 'The rest is not kept.'), failed };
    },
  }),
);
