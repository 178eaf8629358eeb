export { type CspOptions, type CspSources, contentSecurityPolicy } from './csp.js';
export { type Device, findDevice, type IssuedDeviceKey, issueDeviceKey } from './device-keys.js';
export {
  checkWebLink,
  createWindowGuard,
  findDebugSwitch,
  type LinkCheck,
  type WindowGuard,
  type WindowGuardOptions,
} from './links.js';
