export { type AutoStart, type ConnectSocketCode, type ConnectSocketOptions, connectSocket } from './client.node.js';
export { type HomeCode, type SocketPlace, safeHome } from './home.node.js';
export { type ListenSocketCode, type ListenSocketOptions, listenSocket, type SocketServer } from './server.node.js';
export { createVault, type Keystore, type Vault, type VaultOptions, type VaultResult } from './vault.node.js';
