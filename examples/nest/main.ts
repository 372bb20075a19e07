// npx tsc && node dist/main.js
import { Body, Controller, Delete, Get, Module, Param, Post } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { SparcModule, SparcTasks, type SparcTask } from 'durable-sparc/nest';

/** The app's own routes, built on the agent's tasks. */
@Controller('jobs')
class JobsController {
  constructor(private readonly tasks: SparcTasks) {}

  @Post()
  start(@Body('request') request: string): Promise<SparcTask> {
    return this.tasks.start(request);
  }

  @Get(':id/result')
  result(@Param('id') id: string): Promise<SparcTask> {
    return this.tasks.wait(id);
  }

  @Delete(':id')
  cancel(@Param('id') id: string): Promise<SparcTask> {
    return this.tasks.cancel(id);
  }
}

@Module({ imports: [SparcModule.forRoot({ path: 'agent' })], controllers: [JobsController] })
class AppModule {}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule);
  app.setGlobalPrefix('api').enableShutdownHooks();
  await app.listen(process.env.PORT ?? 3000, '127.0.0.1');
  console.log(`Agent: ${await app.getUrl()}/api/agent`);
}

void main();
