"""The options with which `convert` reads a whole source as the benchmark read its subset."""

from loaderbench.model.datasets import DatasetSpec, Manifest
from loaderbench.model.source_options import READING_KEYS, option_for
from loaderbench_runtime.decoding import BYTE_TOKENS


def convert_options(manifest: Manifest, format_name: str) -> str:
    spec = manifest.spec
    values = {key: getattr(spec, key) for key in (*READING_KEYS, "short_side", "length")}
    if not spec.labels_are_chosen:  # `convert` finds them as the benchmark did
        del values["labels"]
    if spec.value_range:
        values["value_range"] = ",".join(map(str, spec.value_range))
    if has_byte_tokens(manifest):
        values["tokenizer"] = BYTE_TOKENS
    if spec.max_skipped != DatasetSpec.max_skipped:
        values["max_skipped"] = spec.max_skipped
    options = [option_for(key, str(value)) for key, value in values.items() if value is not None]
    if not spec.keep_bytes and not spec.short_side and not manifest.synthetic:
        options.append("--no-keep-bytes")
    return " ".join(["--format", format_name, *options])


def has_byte_tokens(manifest: Manifest) -> bool:
    return bool(manifest.tokenization and manifest.tokenization.tokenizer == BYTE_TOKENS)
