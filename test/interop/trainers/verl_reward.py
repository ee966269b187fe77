import zlib


def compute_score(data_source, solution_str, ground_truth, extra_info, **_):
    """One question is always right and one always wrong, so that their groups are dropped."""
    acc = {"always": True, "never": False}.get(ground_truth, zlib.crc32(solution_str.encode()) % 2)
    return {"score": 1.0 if acc else -1.0, "acc": bool(acc)}
