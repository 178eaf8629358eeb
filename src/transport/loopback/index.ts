export { pageFetch } from './page-fetch.js';
export { isRunRequest } from './run-request.js';
