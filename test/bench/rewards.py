"""Both trainers of `bench:train` call these."""


def right_sum(completions, answer, **_):
    pairs = zip(completions, answer, strict=True)
    return [1.0 if text.rstrip().endswith(f"Answer: {total}") else -1.0 for text, total in pairs]


def early_stop(completions, **_):
    places = [text.find(".") for text in completions]
    return [0.0 if place < 10 else 10 / place for place in places]
