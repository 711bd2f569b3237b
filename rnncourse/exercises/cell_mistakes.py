"""Mistakes in the forward step of a gated cell, shared by lessons 06 to 10."""

from rnncourse.checker.exercise import Mistake
from rnncourse.checker.localise import GATES


def gate_mistakes(gates: str, prefix: str) -> list[Mistake]:
    """Return the mistakes in computing each gate. `prefix` is "torch." or, for NumPy, ""."""
    return [mistake for gate in gates for mistake in _mistakes_in_gate(gate, gates, prefix)]


def state_mistakes(gates: str, library: str) -> list[Mistake]:
    """Return the mistakes in making g, c and h, for a cell with these gates."""
    tanh, sigmoid = f"{library}.tanh", "torch.sigmoid" if library == "torch" else "sigmoid"
    kept, written = "f * c_prev" if "f" in gates else "c_prev", "i * g" if "i" in gates else "g"
    update = f"{kept} + {written}"
    mistakes = [
        Mistake(
            "candidate not squashed",
            f"g = {tanh}( => g = (",
            "The candidate never goes through `tanh`.",
        ),
        Mistake(
            "sigmoid candidate",
            f"g = {tanh} => g = {sigmoid}",
            "The candidate uses a sigmoid, so it could never be negative. It uses `tanh`.",
        ),
        Mistake(
            "overwritten",
            f"{update} => {written}",
            "The old cell state is thrown away. The new one adds to it.",
        ),
        Mistake(
            "subtracted",
            f"{update} => {kept} - {written}",
            "The new value is subtracted from the cell state, where it should be added.",
        ),
        Mistake(
            "multiplied",
            f"{update} => {kept} * {written}",
            "The old cell state is multiplied by the new value, where they should be added.",
        ),
        Mistake(
            "cell state squashed",
            [f"{update} => {tanh}({update})", f"{tanh}(c) => c"],
            "The cell state itself goes through `tanh`, and would decay at every step. Only `h` "
            "goes through it.",
        ),
        Mistake("h not squashed", f"{tanh}(c) => c", "`h` is made from `c` without the `tanh`."),
        Mistake(
            "h from the old state",
            f"{tanh}(c) => {tanh}(c_prev)",
            "`h` is read from the old cell state. Read it from the new one.",
        ),
    ]
    if "i" in gates:
        mistakes += [
            Mistake(
                "input gate unused",
                "i * g => g",
                "The input gate is computed, but the candidate is added without it.",
            ),
            Mistake(
                "input gate added",
                "i * g => i + g",
                "The input gate is added to the candidate. A gate multiplies.",
            ),
            Mistake(
                "divided by the input gate",
                "i * g => g / i",
                "The candidate is divided by the input gate. A gate multiplies.",
            ),
            Mistake(
                "remainder for product",
                "i * g => i % g",
                "There is a `%` where the input gate should multiply the candidate.",
            ),
            Mistake(
                "input gate on everything",
                f"{update} => i * ({kept} + g)",
                "The input gate scales the old cell state too. It should scale only the candidate.",
            ),
            Mistake(
                "gated candidate returned",
                '"g": g => "g": i * g',
                "The `g` that you return has been gated already. Return the candidate itself.",
            ),
        ]
    if "f" in gates:
        mistakes += [
            Mistake(
                "forget gate unused",
                "f * c_prev => c_prev",
                "The forget gate is computed, but the old cell state is kept whole.",
            ),
            Mistake(
                "forget gate reversed",
                "f * c_prev => (1 - f) * c_prev",
                "You keep `1 - f` of the old state. Despite its name, `f` is the fraction that is "
                "kept.",
            ),
            Mistake(
                "forgetting after writing",
                f"{update} => f * (c_prev + i * g)",
                "The forget gate scales the new value too. Forget first, and then write.",
            ),
            Mistake(
                "gates exchanged",
                f"{update} => i * c_prev + f * g",
                "The gates have changed jobs: `f` belongs with the old state, and `i` with the "
                "candidate.",
            ),
            Mistake(
                "gates coupled",
                "i * g => (1 - f) * g",
                "You write with `1 - f` in place of `i`. That is a published variant, but this "
                "cell has an input gate of its own.",
            ),
        ]
    if "o" in gates:
        mistakes += [
            Mistake(
                "output gate unused",
                f"o * {tanh}(c) => {tanh}(c)",
                "The output gate is computed, but `h` is made without it.",
            ),
            Mistake(
                "output gate inside tanh",
                f"o * {tanh}(c) => {tanh}(o * c)",
                "The output gate is inside the `tanh`. Apply `tanh` first, and then the gate.",
            ),
            Mistake(
                "output gate on the memory",
                '"c": c => "c": o * c',
                "The output gate changes the cell state. It should change only `h`.",
            ),
        ]
    return mistakes


def _mistakes_in_gate(gate: str, gates: str, prefix: str) -> list[Mistake]:
    title, call = GATES[gate], f"{gate} = {prefix}sigmoid("
    return [
        Mistake(
            f"{title} not squashed",
            f"{call} => {gate} = (",
            f"The {title} never goes through the sigmoid, so it is not held between 0 and 1.",
        ),
        Mistake(
            f"{title} with tanh",
            f"{call} => {gate} = {prefix or 'np.'}tanh(",
            f"The {title} uses `tanh`. A gate uses the sigmoid, so that it lies between 0 and 1.",
        ),
        Mistake(f"{title} without bias", f' + p["b_{gate}"] =>', f"The {title}'s bias is missing."),
        Mistake(
            f"{title} bias outside",
            f' + p["b_{gate}"]) => ) + p["b_{gate}"]',
            f"The {title}'s bias is added after the sigmoid. It belongs inside.",
        ),
        *(
            Mistake(
                f"{title} with {kind}_{other}",
                f'"{kind}_{gate}" => "{kind}_{other}"',
                f"The {title} uses `{kind}_{other}`, which belongs to the {GATES[other]}.",
            )
            for other in gates.replace(gate, "")
            for kind in "Wb"
        ),
    ]
