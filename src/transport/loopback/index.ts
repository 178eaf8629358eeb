export { isRunRequest } from './run-request.js';
