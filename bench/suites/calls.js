// An allowed call in memory, beside serialising and hashing what it stores.
import { createGate, digestOf, memoryStore } from 'countersign';
import { allowedCall, must, policy, writesOf } from '../flows.js';
import { GATE_WARM_UP, race, report } from '../measure.js';

const writes = await writesOf(allowedCall);
const records = writes.flatMap((write) => write.records);
const everything = [...records, ...writes.flatMap((write) => write.rows)];
const call = allowedCall(memoryStore());
const times = await race(
  { call, records: () => records.map(digestOf), everything: () => everything.map(digestOf) },
  GATE_WARM_UP,
);
report('Memory: an allowed call', times.call, 'serialising and hashing its audit records', times.records, {
  cost: true,
});
report('Memory: an allowed call', times.call, 'the same for its records and rows', times.everything, { within: 2 });

// A call with an id also keeps its result, for a repeat.
const chat = createGate({ policy }).conversation({ mode: 'work' });
const rows = Array.from({ length: 10_000 }, (_, id) => ({
  id,
  status: 'open',
  customer: { name: `Ada ${id}`, tags: ['new'] },
}));
const weather = { kind: 'tool', name: 'weather', input: {} };
const large = await race({
  call: async () => must(await chat.run(weather, () => rows, { callId: crypto.randomUUID() })),
  copy: () => JSON.parse(JSON.stringify(rows)),
});
report('Memory: a call that gives 10,000 rows', large.call, 'copying them as JSON', large.copy, { cost: true });
