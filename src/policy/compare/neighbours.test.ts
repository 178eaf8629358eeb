import { expect, test } from 'vitest';
import { createPaths } from '../paths.js';
import { neighboursAmong } from './neighbours.js';

const paths = createPaths({ root: '/project', home: '/home/user' });

test.each([
  ['write', 'src/app/*.ts', ['SRC', 'src/app/a.ts', '/project/src/**', '**/*.ts', '{lib,src}/*'], ['src/lib', '~/src']],
  ['read', '~/.aws', ['/home/user', '**/credentials', '../home/user/.aws/config'], ['.aws', '~/.ssh']],
  ['run', 'git push --force *', ['*', 'Git.exe *', 'git -f push *', 'git pu*'], ['git pull *', 'gh *']],
  ['net', 'api.example.com', ['*', '*.example.com', 'https://API.example.com:8443'], ['www.example.com', 'a.org']],
  ['tool', 'mail_*', ['*', 'Mail_send', 'm*_send'], ['calendar_*', 'maid']],
])('a %s rule for %s is compared only with rules that could meet it', (kind, pattern, near, far) => {
  const named = (each) => ({ id: each, rule: { verdict: 'deny', [kind]: each } });
  const neighboursOf = neighboursAmong([...far, ...near].map(named), paths);
  expect(neighboursOf(named(pattern)).map(({ id }) => id)).toEqual(near);
});
