// Usage: npx tsx scripts/crash/main.ts [kills] [races]
import { runKills, runRaces } from './runs.js';

const [kills = 1000, races = 1000] = process.argv.slice(2).map(Number);
if (![kills, races].every((count) => Number.isInteger(count) && count >= 0)) {
  console.error('Give the number of kills and the number of races, as whole numbers.');
  process.exit(2);
}
console.log(`${kills} kills, each recovered to all old or all new:`, await runKills(kills));
console.log(`${races} races of 8 processes, each with one success:`, await runRaces(races));
