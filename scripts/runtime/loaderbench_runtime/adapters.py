"""How the benchmark and an exported loader both find their way round an adapter."""

from collections.abc import Container


def loader_name(recipe: str, defined: Container[str]) -> str:
    """The name of the class that builds a recipe, among the names that its adapter defines."""
    own = f"{recipe.capitalize()}Loader"
    return own if own in defined else "Loader"


def saves_state(loader: object) -> bool:
    return hasattr(loader, "state_dict") and hasattr(loader, "load_state_dict")


def has_exact_state(loader: object) -> bool:
    """Whether a training job can rely on the loader's state."""
    return saves_state(loader) and getattr(loader, "resumes_exactly", True)
