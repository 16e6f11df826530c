let found;

/** Deno's cache, for a child whose HOME is changed and which would else download everything again. */
export function denoDir() {
  const info = () => new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync();
  return found ??= JSON.parse(new TextDecoder().decode(info().stdout)).denoDir;
}
