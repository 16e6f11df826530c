// Does one job with one client in a process of its own, and prints what it cost.
import process from "node:process";
import type { Subject } from "./subject.ts";

/** The deletes that warm a client up before the measured ones. */
export const WARM_UP = 200;

function finish(since: NodeJS.CpuUsage | undefined, count: number): void {
  const { user, system } = process.cpuUsage(since);
  // On Linux, maxRSS starts from that of the parent process.
  const peakKb = process.platform === "linux"
    ? Number(
      /VmHWM:\s*(\d+)/.exec(
        process.getBuiltinModule("node:fs").readFileSync("/proc/self/status", "utf8"),
      )![1],
    )
    : process.resourceUsage().maxRSS;
  console.log(JSON.stringify({ cpuMs: (user + system) / 1000, peakMb: peakKb / 1024, count }));
  process.exit(0);
}

/** Runs the job that the command line names. */
export async function work(subject: Subject): Promise<void> {
  const [job, count] = [process.argv[2], Number(process.argv[3])];
  let start = process.cpuUsage();
  if (job === "start") {
    await subject.remove("item-0", false);
    finish(undefined, 1);
  } else if (job === "delete" || job === "delete-options") {
    for (let index = 0; index < WARM_UP + count; index++) {
      if (index === WARM_UP) start = process.cpuUsage();
      await subject.remove(`item-${index}`, job !== "delete");
    }
    finish(start, count);
  } else if (job === "list") {
    finish(start, (await subject.list()).length);
  } else if (job === "iterate") {
    finish(start, await subject.iterate!());
  } else {
    // The first event is a marker, after which the process is paused until all the events wait.
    let seen = -1;
    await subject.watch(() => {
      if (++seen === count) finish(start, seen);
      if (seen) return;
      console.log("ready");
      start = process.cpuUsage();
    });
  }
}
