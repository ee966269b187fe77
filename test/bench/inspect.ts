// `npm run bench:inspect [reading] [editor]`. With ROLLSCOPE_BENCH_DATA, its data is kept in that folder.
import { rmSync } from 'node:fs';
import { succeeds } from '../../scripts/script';
import { DATA } from './inspect/data';

const args = ['test', ...process.argv.slice(2), '--workers', '1', '--project', 'bench'];
if (!succeeds('playwright', args)) process.exitCode = 1;
if (!process.env.ROLLSCOPE_BENCH_DATA) rmSync(DATA, { recursive: true, force: true });
