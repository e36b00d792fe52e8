class Exact:
    signature = "exact|case:mixed"

    def statistics(self, hypotheses: list[str], references: list[list[str]], language: str) -> list[list[int]]:
        return [[int(text in right), 1] for text, right in zip(hypotheses, references, strict=True)]

    def score(self, totals: list[float]) -> float:
        matches, segments = totals
        return 100 * matches / segments
