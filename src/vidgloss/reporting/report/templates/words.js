// The segmenter also finds the words of languages that are written without spaces.
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const wordsOf = (text) => Array.from(segmenter.segment(text), (part) => part.segment);

// Both texts, with a mark on whatever is not in their longest common sequence of words.
function markDifferences(first, second) {
  const [a, b] = [first, second].map(wordsOf);
  const worth = (word) => (word.trim() ? 1 : 0.001); // matching spaces must never cost a word its match
  const common = Array.from({ length: a.length + 1 }, () => new Float64Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const skipping = Math.max(common[i + 1][j], common[i][j + 1]);
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + worth(a[i]) : skipping;
    }
  }
  const shared = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      shared[0].add(i++);
      shared[1].add(j++);
    } else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return [a, b].map((words, side) =>
    words.map((word, place) => (shared[side].has(place) || !word.trim() ? word : html("mark", {}, word))),
  );
}

