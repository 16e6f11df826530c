// Usage: node entries.cjs SPECIFIER|ESM_FILE,COMMONJS_FILE ...
// Prints the names that each entry exports, through `import` and through `require`.
async function main() {
  const names = {};
  for (const argument of process.argv.slice(2)) {
    const [esm, cjs = esm] = argument.split(",");
    names[argument] = [await import(esm), require(cjs)].map((found) => Object.keys(found).sort());
  }
  console.log(JSON.stringify(names));
}

main();
