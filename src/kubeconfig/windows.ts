// Where Windows differs. The machine is a parameter, so that these rules can be tested anywhere.
import { builtin } from "../transport/mod.ts";

/** What the rules ask of the machine. */
export interface Machine {
  variable(name: string): string | undefined;
  exists(path: string): boolean;
}

/** What to spawn. `isVerbatim` says that the arguments are already quoted. */
export interface Launch {
  command: string;
  args: string[];
  isVerbatim?: boolean;
}

function homeOnDrive({ variable }: Machine): string | undefined {
  try {
    const [drive, path] = [variable("HOMEDRIVE"), variable("HOMEPATH")];
    return drive && path && drive + path;
  } catch {
    // A Deno program that may not read these two has no use for a home drive.
    return undefined;
  }
}

/** One at a time, so that Deno is asked for no variable that is not needed. */
function* homes(machine: Machine): Generator<string | undefined> {
  yield machine.variable("HOME");
  yield homeOnDrive(machine);
  yield machine.variable("USERPROFILE");
}

/** The kubeconfig of the first home that has one, as in client-go; else each place that was tried. */
export function windowsKubeconfig(machine: Machine): string[] {
  const tried = new Set<string>();
  for (const home of homes(machine)) {
    if (!home) continue;
    const path = builtin("path").win32.join(home, ".kube", "config");
    if (machine.exists(path)) return [path];
    tried.add(path);
  }
  return [...tried];
}

/** The file that a command names, by `PATH` and `PATHEXT`. The current folder is not searched. */
function findProgram(command: string, { variable, exists }: Machine): string | undefined {
  const { extname, isAbsolute, join } = builtin("path").win32;
  const endings = (variable("PATHEXT") ?? ".com;.exe;.bat;.cmd").split(";").filter(Boolean);
  if (extname(command)) endings.unshift("");
  const folders = (variable("PATH") ?? "").replaceAll('"', "").split(";").filter(isAbsolute);
  const stems = /[:\\/]/.test(command) ? [command] : folders.map((path) => join(path, command));
  return stems.flatMap((stem) => endings.map((ending) => stem + ending)).find(exists);
}

/** One word for cmd.exe. Inside quotes it acts on nothing but `%`, a quote and a line's end. */
function quoted(word: string): string {
  if (/["%\r\n]/.test(word)) {
    throw new Error(
      'a .cmd or .bat file cannot safely take a path or argument with ", % or a line break',
    );
  }
  return /^[\w.:/\\@+-]+$/.test(word) ? word : `"${word.replace(/\\+$/, "$&$&")}"`;
}

/** How to start a plugin. Node finds and starts only programs, so a batch file goes to cmd.exe. */
export function windowsLaunch(command: string, args: string[], machine: Machine): Launch {
  const file = findProgram(command, machine);
  if (!file || !/\.(cmd|bat)$/i.test(file)) return { command, args };
  const line = [file, ...args].map(quoted).join(" ");
  return {
    command: machine.variable("ComSpec") ?? "cmd.exe",
    // No AutoRun commands, no `!name!`, and the outer quotes come off.
    args: ["/d", "/v:off", "/s", "/c", `"${line}"`],
    isVerbatim: true,
  };
}
