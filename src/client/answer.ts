import { parseJson } from "../base/json.ts";
import { apiError, parseAnswer, responseError, type Sent } from "../wire/answer.ts";
import type { ResponseHead } from "../wire/errors.ts";
import { isStatus } from "../wire/schemas.ts";

/** What the server answered. */
export interface Answer {
  sent: Sent;
  response: Response;
  warnings: string[];
  /** Empty where the body was left unread. */
  text: string;
  /** Set where `text` is only the start of the body. */
  isCut?: boolean;
  /** The parsed JSON, if any. */
  body?: unknown;
}

/** A refusal's Status may quote an object twice. Of a proxy's page only the start is shown. */
const MAX_STATUS_BYTES = 2 ** 22;
const MAX_PAGE_BYTES = 2 ** 16;
const MAX_QUICK_BYTES = 1_000_000;

/** Reads the body's text, up to the limit for its sort of answer. */
export async function readText(
  response: Response,
  maxBytes: number,
): Promise<Pick<Answer, "text" | "isCut">> {
  const { headers } = response;
  if (!response.ok) {
    const isJson = headers.get("content-type")?.includes("json");
    maxBytes = Math.min(maxBytes, isJson ? MAX_STATUS_BYTES : MAX_PAGE_BYTES);
  }
  const length = headers.get("content-length");
  // `text()` costs much less than a reader, but cannot stop half way. And Node puts a long text
  // outside the heap, where every 64 MB set off a full collection, which stalls a large process.
  if (
    length && +length <= Math.min(maxBytes, MAX_QUICK_BYTES) && !headers.has("content-encoding")
  ) {
    return { text: await response.text() };
  }
  const reader = response.body?.getReader();
  // Decoded as they come, so that no chunk outlives its turn.
  const decoder = new TextDecoder();
  let text = "";
  for (let left = maxBytes; reader;) {
    const { done, value } = await reader.read();
    if (done) break;
    text += decoder.decode(value.subarray(0, left), { stream: true });
    left -= value.length;
    if (left < 0) {
      reader.cancel().catch(() => {});
      return { text, isCut: true };
    }
  }
  return { text: text + decoder.decode() };
}

/** The status and headers. The latter are made on demand, since Node loads much for its first. */
export function headOf({ status, headers }: Response): ResponseHead {
  let own: Headers | undefined;
  return {
    status,
    get headers(): Headers {
      return own ??= new Headers(headers);
    },
  };
}

function tryParse(text: string): unknown {
  try {
    return text ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}

/** How the error for an answer that is too large says so. A list knows it by this. */
export const TOO_LARGE = "is larger than maxResponseBytes";

/** How an answer is to be read. */
interface Interpretation {
  /** The `Authorization` values that were sent, which a proxy's page may echo. */
  secrets(): string[];
  /** Whether a success may be other than JSON. */
  anyText: boolean;
  maxBytes: number;
}

/** Parses the body of a success, and throws a refusal. */
export function interpret(answer: Answer, { secrets, anyText, maxBytes }: Interpretation): Answer {
  const { sent, response, warnings } = answer;
  const redact = (echo: string): string =>
    secrets().map((value) => value.split(" ").pop()!).filter((token) => token.length >= 8)
      .reduce((text, token) => text.replaceAll(token, "[redacted]"), echo);
  let { text } = answer;
  if (response.ok) {
    if (answer.isCut) throw responseError(sent, `${TOO_LARGE} (${maxBytes})`);
    const body = answer.body = tryParse(text);
    if (body === undefined) {
      answer.text = redact(text);
      if (!anyText) parseAnswer(sent, answer.text);
    }
    const isFailure = isStatus(body) && (body.status === "Failure" || body.code! >= 400);
    if (!isFailure) return answer;
  } else if (response.status < 400) {
    const location = response.headers.get("location")?.replace(/[^/]*@|[?#].*/g, "");
    text = `a redirect is never followed: ${location ?? ""}`;
  }
  text = redact(text);
  // A browser hides a redirect behind the status 0.
  const code = response.status || 302;
  throw apiError(sent, code, tryParse(text), text, { response: headOf(response), warnings });
}
