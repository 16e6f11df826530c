const WARNING = /(?:^|,)\s*(\d{3}) [^\s",]+ "([^"\\]*(?:\\.[^"\\]*)*)"/gs;

/** The texts of the server's `Warning` headers, which `fetch` joins with commas. */
export function parseWarnings(header: string | null): string[] {
  if (!header) return [];
  // Other codes than 299 come from caches on the way.
  return [...header.matchAll(WARNING)].filter((match) => match[1] === "299").map((match) => {
    const text = match[2].replace(/\\(.)/gs, "$1");
    try {
      // The server writes UTF-8, and most runtimes read headers as Latin-1.
      return decodeURIComponent(
        text.replace(/[%\x80-\xff]/g, (char) => `%${char.charCodeAt(0).toString(16)}`),
      );
    } catch {
      return text;
    }
  });
}
