"""Settings that suit a text."""

from hypothesis import given
from hypothesis import strategies as st

from rnnlib.nn.recipe import choose_recipe


@given(st.integers(36, 10**8), st.integers(2, 30_000), st.floats(0.01, 10**5))
def test_a_recipe_fits_its_text_and_grows_with_its_budget(characters, symbols, seconds):
    less, more = (choose_recipe(characters, symbols, None, s) for s in (seconds, 4 * seconds))
    assert less.batch_size * less.window <= characters
    assert less.layers * less.hidden_size <= more.layers * more.hidden_size
