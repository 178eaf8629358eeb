export type { AutoStart } from './auto-start.node.js';
export { type ConnectSocketCode, type ConnectSocketOptions, connectSocket } from './client.node.js';
export type { SocketPlace } from './paths.node.js';
export { type ListenSocketCode, type ListenSocketOptions, listenSocket, type SocketServer } from './server.node.js';
