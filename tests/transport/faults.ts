// Aborts, times out and cuts each kind of call at each stage of its life, through connect(). The
// program that makes the calls must end well, so it may leave no rejection, socket or timer behind.
// KUBEFETCH_SEED makes another run.
import { assert, assertEquals } from "@std/assert";
import http from "node:http";
import { withLab } from "../kubeconfig/lab.ts";
import { eventually } from "../support/context.ts";
import { AUTHORITY } from "../support/pki.ts";
import { listen, seeded } from "../support/proxy.ts";
import { CALLS } from "./fault_calls.ts";
import { faultServer } from "./fault_server.ts";

const SEED = Number(Deno.env.get("KUBEFETCH_SEED") ?? 1);

const CONNECTING = ["dial", "handshake"];
const STAGES = [
  ...CONNECTING,
  "request",
  "headers",
  "half the headers",
  "body",
  "idle",
  "any moment",
];
/** These list first and then watch. */
const WATCHING = ["watch", "wait", "informer"];
/** These must get over any one fault. */
const RECOVERING = [...WATCHING, "lease", "get", "list"];

function canHappen({ call, stage, fault, reused }) {
  if (CONNECTING.includes(stage)) return !reused;
  if (stage === "any moment") return fault !== "timeout";
  // A command may be silent for as long as it likes. The WebSocket's own test covers lost pings.
  if (call === "exec" && fault === "timeout") return stage !== "body" && stage !== "idle";
  return stage !== "idle" || [...WATCHING, "logs", "exec"].includes(call);
}

/** Every combination that can happen, shuffled. The seed picks the details of each. */
export function allScenarios() {
  const random = seeded(SEED);
  const toss = () => random() < 0.5;
  const combinations = Object.keys(CALLS).flatMap((call) =>
    STAGES.flatMap((stage) =>
      ["abort", "timeout", "cut"].flatMap((fault) =>
        [false, true].map((reused) => ({ call, stage, fault, reused }))
      )
    )
  );
  return combinations.filter(canHappen).map((scenario) => ({
    ...scenario,
    // On loopback only a proxy that does not answer makes a dial last.
    proxied: scenario.stage === "dial" || random() < 0.2,
    onStream: WATCHING.includes(scenario.call) && toss(),
    wrapped: random() < 0.3,
    gzip: toss(),
    reset: toss(),
    delayMs: toss() ? 0 : Math.floor(random() * 30),
    order: random(),
  })).sort((a, b) => a.order - b.order);
}

/** What is wrong with a scenario's result, if anything. */
function problemOf({ call, stage, fault }, { outcome, isStruck, isLeftOpen, creates }) {
  if (isLeftOpen) return "its connection was left open";
  if (creates > 1) return "the write was sent twice";
  // On a busy machine a short timeout may come before its stage.
  if (!isStruck && fault !== "timeout") return "the fault never happened";
  if (fault === "abort") {
    const wasQuicker = stage === "any moment" && outcome === "done";
    return outcome === "aborted" || wasQuicker ? undefined : outcome;
  }
  if (outcome === "done") return undefined;
  // Likewise, every attempt of a read may time out.
  const mustRecover = RECOVERING.includes(call) && !/^(get|list)timeout$/.test(call + fault);
  const wasUnsent = fault === "cut" && CONNECTING.includes(stage);
  if (wasUnsent && /may have/.test(outcome)) return outcome;
  return outcome.startsWith("NetworkError") && !mustRecover ? undefined : outcome;
}

async function endOf(server, { stage }) {
  server.armed = false;
  const { struck, creates } = server;
  const isClosed = () => !struck || stage === "any moment" || struck.resume().destroyed;
  const isLeftOpen = await eventually(isClosed, 20_000).then(() => false, () => true);
  return { isStruck: !!struck, isLeftOpen, creates };
}

/** Plays scenarios in one process of a runtime, and asserts on them all. */
export async function assertSurvives(runtime, scenarios) {
  const servers = [];
  const steps = {
    start: async (index) => (servers[index] = await faultServer(scenarios[index])).port,
    arm: (index) => servers[index].arm(),
    reached: (index) => servers[index].reached,
    end: (index) => endOf(servers[index], scenarios[index]),
  };
  const control = await listen(
    http.createServer({ keepAliveTimeout: 0 }, async ({ url }, response) => {
      const [, step, index] = url.split("/");
      response.end(JSON.stringify(await steps[step](+index) ?? null));
    }),
  );
  try {
    const arg = { control: control.server, authority: AUTHORITY.cert };
    const results = await withLab(runtime, (lab) => {
      lab.write("scenarios.json", JSON.stringify(scenarios));
      return lab.run(async ({ faultCalls, fs }, arg) => {
        const scenarios = JSON.parse(fs.readFileSync("scenarios.json", "utf8"));
        return (await faultCalls()).playAll({ ...arg, scenarios });
      }, { arg });
    });
    const problems = scenarios.flatMap((scenario, index) => {
      const problem = problemOf(scenario, results[index]);
      return problem ? [`${JSON.stringify(scenario)}: ${problem}`] : [];
    });
    assertEquals(problems.join("\n"), "");
    const timeouts = results.filter((_, index) => scenarios[index].fault === "timeout");
    assert(timeouts.some(({ isStruck }) => isStruck), "No timeout reached its stage");
  } finally {
    await Promise.all([control, ...servers].map((server) => server?.stop()));
  }
}
