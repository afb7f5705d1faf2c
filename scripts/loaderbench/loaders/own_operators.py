"""What a library cannot do if its own pipeline, and not ours, works on the images."""

from loaderbench.loaders.contract import LoadSpec, Unsupported
from loaderbench_runtime.images.transforms import is_geometric


def refuse_what_needs_python(library: str, spec: LoadSpec) -> None:
    if spec.runs_function:
        raise Unsupported(f"{library} runs its own operators, and no function of a PIL image")
    if spec.batch_form == "padded":
        raise Unsupported(f"{library}'s adapter cannot pad images to the largest in a batch")
    if spec.task == "boxes" and is_geometric(spec.steps):
        raise Unsupported(
            f"{library}'s adapter does not learn each image's crop and flip, so the boxes could "
            "not follow the pixels"
        )
