export { type ChannelClient, type ConnectChannelOptions, type Connection, connectChannel } from './client.js';
export type { Caller, CommandContext } from './invocation.js';
export {
  type CallOptions,
  type CallResult,
  type ChannelCode,
  type Command,
  type Commands,
  type DriftSubject,
  defineManifest,
  findDrift,
  type Manifest,
} from './manifest.js';
export { type MessagePortLike, messagePort, type Port, type PortListener } from './port.js';
export { type ServeChannelOptions, type ServedChannel, serveChannel } from './serve.js';
export { createService, type Handlers, type Service, type ServiceOptions } from './service.js';
