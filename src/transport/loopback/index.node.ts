export { type DownloadServer, listenDownload } from './download.node.js';
export { type FileServer, listenFiles, type Share, type SharedFile } from './files.node.js';
export type { LocalServer, LocalServerOptions } from './local-server.node.js';
export { type LoopbackServer, listenLoopback, type RunAddress, type RunContext } from './loopback.node.js';
export { type MountOptions, toNodeHandler, type WebHandler } from './mount.node.js';
export { listenPage, type PageAsset, type PageContext, type PageOptions, type PageServer } from './page.node.js';
export { listenRelay, type RelayContext, type RelayOptions } from './relay.node.js';
export type { PlainResponse } from './response.node.js';
export { type SpawnWithAddressOptions, spawnWithAddress } from './spawn.node.js';
