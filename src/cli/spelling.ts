/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const changed = rows[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const swapped = isSwap ? rows[i - 2][j - 2] + 1 : Infinity;
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, changed, swapped);
    }
  }
  return rows[a.length][b.length];
}

/** The known word that a mistyped one most likely stands for, if any is close. */
function nearest(typed: string, known: string[]): string | undefined {
  const word = typed.toLowerCase();
  const most = word.length > 5 ? 2 : 1;
  const close = known
    .filter((other) => Math.abs(other.length - word.length) <= most)
    .map((other) => ({ other, steps: distance(word, other) }))
    .filter(({ steps }) => steps <= most)
    .sort((a, b) => a.steps - b.steps);
  return close[0]?.other ?? known.find((other) => word.length > 2 && other.startsWith(word));
}

/** The end of an error message that offers {@link nearest}. It is empty where nothing is close. */
export function didYouMean(typed: string, known: string[], prefix = ""): string {
  const meant = nearest(typed, known);
  return meant ? `. Did you mean ${prefix}${meant}?` : "";
}
