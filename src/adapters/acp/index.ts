export { type AcpApproverOptions, type AcpPermissionRequest, acpApprover } from './agent.js';
export { type AcpHandlers, type AcpPermissionResponse, guardAgent } from './client.js';
export { type AcpToolCall, acpLayer } from './tools.js';
