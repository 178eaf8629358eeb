export type { AutoStart } from './auto-start.node.js';
export { type ConnectSocketCode, type ConnectSocketOptions, connectSocket } from './client.node.js';
export { type HomeCode, type SocketPlace, safeHome } from './home.node.js';
export { type ListenSocketCode, type ListenSocketOptions, listenSocket, type SocketServer } from './server.node.js';
export { type StateFile, type StateFileCode, type StateFileOptions, stateFile } from './state-file.node.js';
export { createVault, type Keystore, type Vault, type VaultOptions, type VaultResult } from './vault.node.js';
