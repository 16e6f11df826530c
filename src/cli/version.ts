/** The package's version. A test keeps it equal to deno.json's. */
export const VERSION = "0.1.0";
