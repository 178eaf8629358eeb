export { type GuardClientOptions, guardClient, type McpClientLike } from './client.js';
export { type GuardServerOptions, guardServer, type McpServerLike } from './server.js';
export { filesystemTools, type ListedTool, trustedTools } from './tools.js';
