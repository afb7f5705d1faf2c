"""What gives a dataset's stored bytes their meaning. Manifests and conversions both record it."""

from dataclasses import dataclass, field

BYTE_TOKENS = "bytes"  # as the key `tokenizer`: each byte of UTF-8 is a token


@dataclass(frozen=True)
class Decoding:
    """How every loader turns the stored files into pixels."""

    rotates: bool = False  # some files carry a rotation, which the decoder must apply
    value_range: list[float] | None = None  # black and white, for pixels of more than 8 bits
    unusual: list[str] = field(default_factory=list)  # the kinds of file that are no plain JPEG


@dataclass(frozen=True)
class Tokenization:
    """How a corpus became ids."""

    tokenizer: str  # BYTE_TOKENS, the digest of a tokenizer.json, or empty if the source had ids
    end_token: int | None

    def __str__(self) -> str:
        names = {"": "the source's own ids", BYTE_TOKENS: "a token for each byte"}
        tokens = names.get(self.tokenizer, f"the tokenizer {self.tokenizer}")
        end = "no end token" if self.end_token is None else f"the end token {self.end_token}"
        return f"{tokens} and {end}"
