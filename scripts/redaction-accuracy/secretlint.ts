import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

/** What secretlint reports: the rule, and where it matched. */
export interface Report {
  readonly ruleId: string;
  readonly range: readonly [number, number];
}

/** Loads secretlint's recommended preset from the benchmark's peers (`npm install` in bench/). */
export async function loadSecretlint(): Promise<(content: string) => Promise<readonly Report[]>> {
  const { resolve } = createRequire(new URL('../../bench/', import.meta.url));
  const load = (name: string) => import(pathToFileURL(resolve(name)).href);
  const preset = '@secretlint/secretlint-rule-preset-recommend';
  const [{ lintSource }, { creator }] = await Promise.all([load('@secretlint/core'), load(preset)]);
  const options = { config: { rules: [{ id: preset, rule: creator }] } };
  return async (content) =>
    (await lintSource({ source: { content, filePath: 'a.txt', contentType: 'text' }, options })).messages;
}
