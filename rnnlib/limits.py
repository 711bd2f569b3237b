"""The largest sizes that may be asked for. They are far above real use, and catch typing errors."""

MAX_SIZES = {
    "hidden_size": 8192,
    "embedding_size": 8192,
    "layers": 64,
    "batch_size": 16_384,
    "window": 65_536,
    "steps": 10**9,
    "seconds": 10**7,
    "length": 10**7,
    "prompt": 10**6,  # characters
}
MAX_WEIGHTS = 300_000_000
MAX_ACTIVATIONS = 10**9  # hidden states and logits, which are all kept for the backward pass


def expect_within_limits(**sizes: object) -> None:
    """Refuse a size that is above its limit. Names that have no limit are ignored."""
    for name, size in sizes.items():
        if name in MAX_SIZES and isinstance(size, int | float) and size > MAX_SIZES[name]:
            option = name.replace("_", "-")
            raise ValueError(
                f"{name} (--{option}) can be at most {MAX_SIZES[name]:,}, but is {size:,}."
            )
