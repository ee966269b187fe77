def _text(completion):
    return completion if isinstance(completion, str) else completion[-1].get("content") or ""


def letters(completions, answer, **_):
    """It needs a column of the dataset, and with tools the conversation's last message."""
    return [
        _text(c).count(a) + 0.1 * len(_text(c)) for c, a in zip(completions, answer, strict=True)
    ]


def brevity(completion_ids, **_):
    return [None if len(ids) == 3 else -len(ids) / 10 for ids in completion_ids]
