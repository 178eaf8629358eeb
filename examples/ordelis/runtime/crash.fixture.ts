import { scriptedApprover } from 'countersign/testing';
import { runProbe } from './probe.js';

await runProbe(JSON.parse(process.argv[2]), scriptedApprover(['approve']));
