// Leaves the wording of messages alone: no verdict depends on it.
import { declareValuePlugin, PluginKind } from '@stryker-mutator/api/plugin';

const PROSE = /[a-z] [a-z]/i;

function shouldIgnore({ node }) {
  const text = node.type === 'StringLiteral' ? node.value : node.quasis?.map(({ value }) => value.raw).join('x');
  return PROSE.test(text ?? '') ? 'the wording of a message' : undefined;
}

export const strykerPlugins = [declareValuePlugin(PluginKind.Ignore, 'messages', { shouldIgnore })];
