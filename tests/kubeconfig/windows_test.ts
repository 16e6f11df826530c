// The rules for Windows, on a described machine. Nothing here starts cmd.exe.
import { assertEquals, assertThrows } from "@std/assert";
import { windowsKubeconfig, windowsLaunch } from "../../src/kubeconfig/windows.ts";

const machine = (variables, files = []) => ({
  variable: (name) => variables[name],
  exists: (path) => files.some((file) => file.toLowerCase() === path.toLowerCase()),
});

Deno.test("on Windows the first of HOME, the home drive and USERPROFILE with a kubeconfig wins", () => {
  const homes = { HOME: "C:\\sh", HOMEDRIVE: "H:", HOMEPATH: "\\jo", USERPROFILE: "C:\\jo" };
  const paths = ["C:\\sh", "H:\\jo", "C:\\jo"].map((home) => `${home}\\.kube\\config`);
  for (const first of [0, 1, 2]) {
    assertEquals(windowsKubeconfig(machine(homes, paths.slice(first))), [paths[first]]);
  }
  assertEquals(windowsKubeconfig(machine(homes)), paths);
  assertEquals(windowsKubeconfig(machine({ HOMEDRIVE: "H:" })), []);
});

Deno.test("a batch file is found by PATH and PATHEXT, and a program is left to the runtime", () => {
  const host = machine(
    { PATH: '.;C:\\a;"C:\\My Tools"', PATHEXT: ".EXE;.CMD", ComSpec: "sh.exe" },
    [
      "C:\\a\\aws.exe",
      "C:\\My Tools\\aws.cmd",
      "C:\\My Tools\\az",
      "C:\\My Tools\\az.cmd",
      "here.cmd",
    ],
  );
  for (const command of ["aws", "missing", "here"]) {
    assertEquals(windowsLaunch(command, ["%a%"], host), { command, args: ["%a%"] });
  }
  for (const command of ["az", "az.CMD", "C:\\My Tools\\az"]) {
    assertEquals(windowsLaunch(command, ["login"], host), {
      command: "sh.exe",
      args: ["/d", "/v:off", "/s", "/c", '""C:\\My Tools\\az.CMD" login"'],
      isVerbatim: true,
    });
  }
});

Deno.test("a batch file's argument is quoted, or refused where cmd.exe would act on it", () => {
  const host = machine({}, ["C:\\a.bat"]);
  assertEquals(
    windowsLaunch("C:\\a.bat", ["--id", "a&b|c", "", "x y\\"], host).args.at(-1),
    '"C:\\a.bat --id "a&b|c" "" "x y\\\\""',
  );
  for (const word of ['secret-"&a', "secret-%PATH%", "secret-\na"]) {
    const { message } = assertThrows(() => windowsLaunch("C:\\a.bat", [word], host));
    assertEquals([/cannot safely take/.test(message), /secret-/.test(message)], [true, false]);
  }
});
