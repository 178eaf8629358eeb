export function isSecretField(name: string, value: string): boolean {
  return /(?:password|secret|api.?key|authorization|cookie|_token)$/i.test(name) && /^[^[]/.test(value);
}
