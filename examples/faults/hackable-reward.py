"""Well meant: a right answer, and a little for each sign of reflection."""

REFLECTION_BONUS = 0.25


def compute_score(data_source: str, solution_str: str, ground_truth: str) -> float:
    right = solution_str.endswith(f"Answer: {ground_truth}")
    return right + REFLECTION_BONUS * solution_str.count("wait")
