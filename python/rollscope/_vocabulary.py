"""Each token's bytes, so that neither a viewer nor a background thread needs the tokenizer."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ._arrays import Array, offsets_of

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


def _byte_level_alphabet() -> dict[str, int]:
    """In GPT-2's scheme a visible byte is its own character, and the rest go on from U+0100."""
    hidden = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    visible = {chr(byte): byte for byte in range(256) if byte not in hidden}
    return visible | {chr(0x100 + place): byte for place, byte in enumerate(hidden)}


@dataclass(frozen=True)
class TokenNames:
    """What is taken from a tokenizer. A fast one raises if two threads use it at once."""

    ids: Mapping[str, int]
    # Added tokens are written as they read, whatever the scheme of the others.
    literal: frozenset[int]
    special: frozenset[int]

    @staticmethod
    def of(tokenizer: Any) -> "TokenNames":
        """From `transformers` (a tokenizer or a processor) or `tokenizers`, or a list of texts."""
        if isinstance(tokenizer, Sequence):
            ids = {text: index for index, text in enumerate(tokenizer)}
            return TokenNames(ids, frozenset(ids.values()), frozenset())
        if not hasattr(tokenizer, "get_vocab"):
            tokenizer = tokenizer.tokenizer
        added = getattr(tokenizer, "added_tokens_decoder", None)
        if added is None:
            added = tokenizer.get_added_tokens_decoder()
        special = {index for index, token in added.items() if token.special}
        special.update(getattr(tokenizer, "all_special_ids", ()))
        return TokenNames(tokenizer.get_vocab(), frozenset(added), frozenset(special))


@dataclass
class Vocabulary:
    # By id. None is an id that the tokenizer does not have.
    tokens: list[bytes | None]
    special_ids: list[int]
    # Decoding drops a first space, as SentencePiece does.
    strips_space: bool = False

    @staticmethod
    def of(names: TokenNames) -> "Vocabulary":
        # The two schemes differ in how they write the space that most words begin with.
        firsts = [name[:1] for name, index in names.ids.items() if index not in names.literal]
        is_byte_level = firsts.count("Ġ") > firsts.count("▁")
        alphabet = _byte_level_alphabet()
        tokens: list[bytes | None] = [None] * (max(names.ids.values(), default=-1) + 1)
        for name, index in names.ids.items():
            if is_byte_level and index not in names.literal and alphabet.keys() >= set(name):
                tokens[index] = bytes(alphabet[character] for character in name)
            elif not is_byte_level and (byte := _BYTE_TOKEN.fullmatch(name)):
                tokens[index] = bytes.fromhex(byte[1])
            else:
                text = name if index in names.literal else name.replace("▁", " ")
                tokens[index] = text.encode("utf-8", "replace")
        return Vocabulary(tokens, sorted(names.special), not is_byte_level and "▁" in firsts)

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Vocabulary":
        tokens = [None if text is None else base64.b64decode(text) for text in stored["tokens"]]
        return Vocabulary(tokens, stored.get("special_ids", []), stored.get("strips_space", False))

    def to_json(self) -> dict[str, Any]:
        tokens = [None if b is None else base64.b64encode(b).decode() for b in self.tokens]
        return {
            "tokens": tokens,
            "special_ids": self.special_ids,
            "strips_space": self.strips_space,
        }

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """All the bytes, and their offsets. Special tokens are empty, and so is one more id."""
        special = set(self.special_ids)
        shown = [b"" if i in special else token or b"" for i, token in enumerate(self.tokens)]
        return np.frombuffer(b"".join(shown), np.uint8), offsets_of([*map(len, shown), 0])

    def decode(self, ids: Array) -> str:
        """Without special tokens, as a reward function sees it."""
        data, offsets = self._table
        ids = np.where((ids >= 0) & (ids < len(self.tokens)), ids, len(self.tokens))
        starts = offsets[ids]
        sizes = offsets[ids + 1] - starts
        ends = offsets_of(sizes)
        places = np.repeat(starts - ends[:-1], sizes) + np.arange(ends[-1])
        text: str = data[places].tobytes().decode("utf-8", "replace")
        return text.removeprefix(" ") if self.strips_space else text
