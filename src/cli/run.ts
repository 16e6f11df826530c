import { KubeError } from "../base/errors.ts";
import type { Client } from "../client/mod.ts";
import { label } from "../deletion/entry.ts";
import { explainWithAge } from "../deletion/explain.ts";
import { planDeletion } from "../deletion/mod.ts";
import { resolveResource } from "../discovery/mod.ts";
import type { ConnectOptions } from "../kubeconfig/mod.ts";
import { HELP, type Invocation, parseArguments, type Question } from "./arguments.ts";
import { planLines } from "./plan.ts";
import { printed } from "./text.ts";
import { typesCommand } from "./types/command.ts";
import { whyLines } from "./why.ts";

/** All that the command needs of its process. */
export interface Surroundings {
  out(text: string): void;
  err(text: string): void;
  /** `undefined` for a missing file. `"-"` is standard input. */
  readFile(path: string): Promise<Uint8Array | undefined>;
  connect(options: ConnectOptions): Promise<Client>;
}

async function answer(kube: Client, question: Question): Promise<string[]> {
  const { command, name, json, propagationPolicy } = question;
  const { apiVersion, kind, namespaced } = await resolveResource(kube, question.kind);
  const subject = { apiVersion, kind, namespace: namespaced ? kube.namespace : undefined, name };
  const asJson = (value: unknown): string[] => JSON.stringify(value, null, 2).split("\n");
  if (command === "why") {
    const [explanation, ageMs = 0] = await explainWithAge(kube, subject);
    return json ? asJson(explanation) : whyLines(subject, explanation, ageMs, question);
  }
  const plan = await planDeletion(kube, subject, { propagationPolicy });
  if (!plan.deleted.length) throw new KubeError(`${label(subject)} does not exist`);
  return json ? asJson(plan) : planLines(plan, question);
}

async function output(invocation: Invocation, around: Surroundings): Promise<string> {
  if (invocation.command === "help") return HELP;
  const onWarning = (warning: string): void => around.err(printed([`Warning: ${warning}`]));
  const connect = (): Promise<Client> => around.connect({ ...invocation.connection, onWarning });
  if (invocation.command !== "types") return printed(await answer(await connect(), invocation));
  const code = await typesCommand(invocation.source, { readFile: around.readFile, connect });
  return printed(code.trimEnd().split("\n"));
}

/** Runs one command line, and gives the exit status. */
export async function run(argv: string[], around: Surroundings): Promise<number> {
  let invocation: Invocation | undefined;
  try {
    invocation = parseArguments(argv);
    around.out(await output(invocation, around));
    return 0;
  } catch (error) {
    // Any other error is a bug, and its stack is what a report needs.
    const { message, stack = String(error) } = error as Error;
    const lines = error instanceof KubeError ? [`kubefetch: ${message}`] : stack.split("\n");
    around.err(printed(invocation ? lines : [...lines, 'Run "kubefetch --help" for the usage.']));
    return invocation ? 1 : 2;
  }
}
