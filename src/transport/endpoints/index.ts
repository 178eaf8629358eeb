export {
  checkEndpoint,
  classifyEndpoint,
  type Endpoint,
  type EndpointCheck,
  type EndpointConsent,
} from './endpoint.js';
export {
  type GuardedEndpoint,
  type GuardedFetchCode,
  GuardedFetchError,
  type GuardedFetchOptions,
  guardedFetch,
} from './guarded-fetch.js';
export type { EndpointScope } from './scope.js';
