import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { packageFile } from '../src/host/package-files.ts';

const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error("\\n"+process.resourceUsage().maxRSS))';

/** Runs the built command line, and gives its output and the most memory that its own process held. */
export async function measuredCommand(...args: string[]): Promise<{ stdout: string; peakMb: number }> {
  const line = ['--import', REPORT_MEMORY, packageFile('dist', 'cli.js'), ...args];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, line, { maxBuffer: 2 ** 28 });
  return { stdout, peakMb: Number(stderr.trim().split('\n').at(-1)) / 1024 };
}
