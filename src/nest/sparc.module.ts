import {
  type BeforeApplicationShutdown,
  type DynamicModule,
  type FactoryProvider,
  Inject,
  Module,
  type ModuleMetadata,
  type NestModule,
} from '@nestjs/common';
import { HttpAdapterHost, RouterModule } from '@nestjs/core';
import type { Agent } from '../a2a';
import { assembleAgent } from '../app/agent';
import type { SparcOptions } from '../app/options';
import { openServices, type Services } from '../app/services';
import { SparcTasks } from '../app/sparc-tasks';
import { TaskWorker } from '../app/task-worker';
import { ConfigError, loadHostConfig, loadRole, type Role } from '../config';
import { normalBasePath } from '../http';
import { admitA2aBodies, AgentGateway, type FastifyParsers } from './agent-gateway';
import {
  CardController,
  JsonRpcController,
  McpController,
  PageController,
  RestController,
  routeSends,
} from './api.controllers';
import { HealthController, MetricsController } from './monitoring.controllers';
import { hostLogger } from './nest-logging';
import { SparcRuntime } from './sparc-runtime';
import { AGENT, OPTIONS, PATH, SERVICES } from './tokens';

export type SparcModuleOptions = SparcOptions;

/** What Nest has to know before any factory runs. */
export interface SparcModulePlace {
  /** The path of all the agent's routes, below the global prefix. Default: none. */
  path?: string;
  /** Lets every module inject `SparcTasks` and `SparcRuntime`, not just the one that imports this. */
  isGlobal?: boolean;
}

export interface SparcModuleAsyncOptions extends SparcModulePlace {
  /** Default: `SPARC_ROLE`. */
  role?: Role;
  imports?: ModuleMetadata['imports'];
  inject?: FactoryProvider['inject'];
  useFactory: FactoryProvider<SparcModuleOptions>['useFactory'];
}

/**
 * The agent as a Nest module. It adds no global guard, pipe or filter; call `enableShutdownHooks` to
 * drain on SIGTERM.
 *
 * @example
 * \@Module({ imports: [SparcModule.forRoot({ path: 'agent' })] })
 * class AppModule {}
 */
@Module({})
export class SparcModule {
  static forRoot(given: SparcModuleOptions & SparcModulePlace = {}): DynamicModule {
    const { path, isGlobal, ...options } = given;
    const role = options.config?.role ?? loadRole(options.settings);
    return SparcModule.forRootAsync({ role, path, isGlobal, useFactory: () => options });
  }

  static forRootAsync(options: SparcModuleAsyncOptions): DynamicModule {
    const role = options.role ?? loadRole();
    const path = normalBasePath(options.path);
    const core = SparcCoreModule.register(role, options);
    const worker = role === 'api' ? [] : [SparcWorkerModule.register(core)];
    const runtime = SparcRuntimeModule.register([core, ...worker]);
    const api = role === 'worker' ? [] : [SparcApiModule.register([core, runtime], path)];
    const routed = [runtime, ...api].map(({ module }) => ({ path, module }));
    return {
      module: SparcModule,
      global: options.isGlobal,
      imports: [runtime, ...api, ...(path ? [RouterModule.register(routed)] : [])],
      exports: [SparcRuntimeModule],
    };
  }
}

/** What every role needs: settings, the store, Temporal and the model. */
@Module({})
class SparcCoreModule {
  static register(
    role: Role,
    { imports, inject, useFactory, role: declared }: SparcModuleAsyncOptions,
  ): DynamicModule {
    const open = ({ config, settings, ...parts }: SparcModuleOptions): Promise<Services> => {
      const wanted = declared ?? config?.role ?? loadRole(settings);
      if (wanted !== role) {
        throw new ConfigError(
          `The factory asks for the role ${wanted}, but Nest needs the role before any factory runs. ` +
            `Pass role: '${wanted}' to forRootAsync itself.`,
        );
      }
      const chosen = config
        ? { ...config, role }
        : loadHostConfig({ ...settings, SPARC_ROLE: role });
      return openServices(chosen, parts, parts.logger ?? hostLogger());
    };
    return {
      module: SparcCoreModule,
      imports,
      providers: [
        { provide: OPTIONS, inject, useFactory },
        { provide: SERVICES, inject: [OPTIONS], useFactory: open },
      ],
      exports: [SERVICES],
    };
  }
}

/** Runs tasks. */
@Module({})
class SparcWorkerModule {
  static register(core: DynamicModule): DynamicModule {
    const create = (services: Services): Promise<TaskWorker> =>
      services.closers.orClose(() => new TaskWorker(services));
    return {
      module: SparcWorkerModule,
      imports: [core],
      providers: [{ provide: TaskWorker, inject: [SERVICES], useFactory: create }],
      exports: [TaskWorker],
    };
  }
}

function createAgent(services: Services, runtime: SparcRuntime): Promise<Agent> {
  return services.closers.orClose(() => assembleAgent(services, runtime.health));
}

/** The life cycle, health, metrics and tasks of a process, whatever its role. */
@Module({
  controllers: [HealthController, MetricsController],
  providers: [
    SparcRuntime,
    { provide: AGENT, inject: [SERVICES, SparcRuntime], useFactory: createAgent },
    { provide: SparcTasks, inject: [AGENT], useFactory: (agent: Agent) => new SparcTasks(agent) },
  ],
  exports: [SparcRuntime, SparcTasks, AGENT],
})
class SparcRuntimeModule implements BeforeApplicationShutdown {
  constructor(@Inject(AGENT) private readonly agent: Agent) {}

  static register(imports: DynamicModule[]): DynamicModule {
    return { module: SparcRuntimeModule, imports };
  }

  /** Open streams would keep the HTTP server from closing. Their clients resume elsewhere. */
  beforeApplicationShutdown(): void {
    this.agent.close();
  }
}

/** Serves A2A, MCP and the page. */
@Module({
  controllers: [JsonRpcController, RestController, CardController, PageController, McpController],
  providers: [AgentGateway],
})
class SparcApiModule implements NestModule {
  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(AgentGateway) private readonly gateway: AgentGateway,
  ) {}

  static register(imports: DynamicModule[], path: string): DynamicModule {
    return { module: SparcApiModule, imports, providers: [{ provide: PATH, useValue: path }] };
  }

  /** Nest calls this once it has a platform, and before it maps any route. */
  configure(): void {
    const { httpAdapter } = this.host;
    routeSends(httpAdapter.getType());
    if (httpAdapter.getType() === 'fastify') {
      admitA2aBodies(httpAdapter.getInstance<FastifyParsers>(), this.gateway);
    }
  }
}
