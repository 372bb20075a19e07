const { Body, Controller, Module, Post } = require('@nestjs/common');
const { NestFactory } = require('@nestjs/core');
const { SparcModule } = require('durable-sparc/nest');

class MessagesController {
  create(body) {
    return body;
  }
}
class MessagesModule {}
class AppModule {}

const { prototype } = MessagesController;
Body()(prototype, 'create', 0);
Post()(prototype, 'create', Object.getOwnPropertyDescriptor(prototype, 'create'));
Controller('agent/messages')(MessagesController);
Module({ controllers: [MessagesController] })(MessagesModule);
// The app's route comes after the agent's, so that it loses any clash.
Module({ imports: [SparcModule.forRoot({ path: 'agent' }), MessagesModule] })(AppModule);

const ADAPTERS = {
  express: () => new (require('@nestjs/platform-express').ExpressAdapter)(),
  fastify: () => new (require('@nestjs/platform-fastify').FastifyAdapter)(),
};

module.exports = async (platform) => {
  const app = await NestFactory.create(AppModule, ADAPTERS[platform](), { logger: ['error'] });
  app.setGlobalPrefix('api').useGlobalGuards({
    canActivate(context) {
      const http = context.switchToHttp();
      http.getResponse().header('x-host', 'seen');
      return !http.getRequest().headers['x-banned'];
    },
  });
  return app.listen(0, '127.0.0.1');
};
