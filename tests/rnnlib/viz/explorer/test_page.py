"""A saved page runs the model itself, and agrees with Python."""

import numpy as np
import pytest
import torch
from pages import close, numbers, press, settled
from playwright.sync_api import expect

from rnncourse.gates import random_weights
from rnnlib import Cell, explore, load, probe, scratch, trace
from rnnlib.nn import LanguageModel
from rnnlib.nn.task_cells import reference_cell
from rnnlib.probe import Edit
from rnnlib.scratch.gru_steps import gru_from_torch_layout, gru_step
from rnnlib.text import FERRY, NEST_BOXES, Vocabulary

import lab
from parrot_model import small_model

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

TYPED = 'She said, "Go (now)." 🦜 He\nwent, and "so" did she.'
LETTERS = Vocabulary.of_characters(TYPED.replace("🦜", ""))
WORDS = Vocabulary.of_words(TYPED.replace("🦜", ""))
IN_THE_PAGE = """(name) => app.reading.stored.map((signals) =>
  signals[name].rows.map((row) => Array.from(row)))"""
GUESSES = """() => {
  const { guesses, tokens } = app.reading, all = tokens.flatMap((_, t) => guesses.after(t));
  const places = all.map(({ token }) => widget.get("model").tokens.indexOf(token));
  return [places, all.map(({ chance }) => chance), Array.from(guesses.surprise)];
}"""
ASK = """([question, details]) => new Promise((done) => {
  widget.on("msg:custom", (reply) => reply.id === question && done(reply.answer));
  widget.send({ question, details, id: question });
})"""


def lively(model):
    for weights in model.parameters():
        weights.data *= 2
    return model


def in_parts(layer):
    head = torch.nn.Sequential(torch.nn.Linear(6, len(WORDS)), torch.nn.Softmax(-1))
    tokens = [*WORDS.tokens[1:], "<unk>"]
    return probe.Reader(layer, tokens, torch.nn.Embedding(len(tokens), 4), head, str.split)


def own_gru():
    layer = torch.nn.GRU(len(LETTERS), 5)
    weights = gru_from_torch_layout({k: w.numpy() for k, w in layer.state_dict().items()})
    return Cell(gru_step, weights, "h"), LETTERS


def marks(char):
    return [0.3, char in "aeiou", char == "."]


MODELS = {
    "tolstoy": lambda: (load("tolstoy"), None),
    "shakespeare": lambda: (load("shakespeare"), None),
    "GRU": lambda: (lively(LanguageModel(LETTERS, 7, "gru", layers=2, seed=0)), None),
    "RNN of words": lambda: (lively(LanguageModel(WORDS, 7, "rnn", embedding_size=3)), None),
    "ReLU in parts": lambda: (in_parts(torch.nn.RNN(4, 6, 2, "relu", bias=False)), None),
    "NumPy LSTM": lambda: (scratch.LSTM(len(LETTERS), 5, len(LETTERS), seed=0), LETTERS),
    "own GRU": own_gru,
    "input gate": lambda: (reference_cell(random_weights("i", 0, units=3)), marks),
}


@pytest.mark.parametrize("name", MODELS)
def test_signals_guesses_and_gradients_agree_with_python(open_page, name):
    torch.manual_seed(0)
    model, encoder = MODELS[name]()
    explorer = explore(model, 'She said, 🦜 "no', encoder=encoder)
    page, first = open_page(explorer), "z" if name == "own GRU" else next(iter(explorer.trace))
    page.get_by_label("Text to read").fill(TYPED)
    explorer.text, memory = TYPED, explorer.trace.memory
    two = [Edit(memory, 1, 0.7, 3, layer=0), Edit(first, 2, 0.25, 6, onward=True)]
    for edits in ([], two, two[1:]):
        explorer.edits = edits
        page.evaluate("edits => widget.set('edits', edits)", explorer.get_state("edits")["edits"])
        settled(page).wait_for_function(f"widget.get('reading').edits.length === {len(edits)}")
        for signal in explorer.trace:
            wanted = [run[signal][:, 0] for run in explorer.session.traces]
            close(settled(page).evaluate(IN_THE_PAGE, signal), wanted, atol=1e-4)
        guesses = explorer.reading["guesses"]
        if guesses:
            probs = probe.predict(model, TYPED, edits, encoder=encoder)
            places, shown, surprise = (np.array(each, float) for each in page.evaluate(GUESSES))
            best = np.take_along_axis(probs, places.astype(int).reshape(len(probs), -1), 1)
            close(shown, best.ravel(), atol=1e-4)
            close(best[:, 0], probs.max(axis=1), atol=1e-4)
            sent = np.frombuffer(guesses["surprise"], "<f4")
            close(surprise[explorer.reading["first"] :], sent, atol=1e-3)
        for unit in [0, None][: 1 + bool(guesses)]:
            asked = {"position": 8, "unit": unit, "layer": explorer.layer}
            sizes = page.evaluate(ASK, ["gradient", asked])
            np.testing.assert_allclose(sizes, explorer.session.gradient(**asked), 2e-3, 1e-7)
        asked = {"position": 7, "unit": 1, "layer": explorer.layer, "part": first}
        terms = explorer.session.drivers(**asked)
        for term, value in page.evaluate(ASK, ["drivers", asked]).items():
            close(value, terms[term], atol=1e-4)


@pytest.mark.parametrize("model", ["tolstoy", "python"])
def test_the_properties_and_the_search_agree_with_python(open_page, model):
    text = FERRY[:700] + NEST_BOXES[:500]
    explorer = explore(load(model), text)
    page = open_page(explorer)
    for asked in [*({"name": name} for name in explorer.session.properties), {"pattern": "^.e"}]:
        ours, wanted = page.evaluate(ASK, ["search", asked | {"layer": 0}]), explorer.session.search
        found = wanted(0, **asked)
        assert (ours["wanted"], ours["cut"]) == (found["wanted"], found["cut"])
        close(*(np.array(each["trained"][:3], float) for each in (ours, found)), atol=1e-3)
        assert abs(ours["untrained"][0][1]) < 0.9 and ours["untrained"][0] != ours["trained"][0]


def test_after_any_typing_the_view_holds_what_a_fresh_run_gives(open_page):
    model, rng, text = lively(LanguageModel(LETTERS, 3, seed=0)), np.random.default_rng(0), "Go on"
    page = open_page(explore(model, text))
    for _ in range(12):
        start, stop = sorted(rng.integers(1, len(text) + 1, 2))
        text = text[:start] + "".join(rng.choice(list("so 🦜é"), rng.integers(4))) + text[stop:]
        page.get_by_label("Text to read").fill(text)
        page.wait_for_function("text => app.reading.tokens.join('') === text", arg=text)
        fresh = explore(model, text, signal="surprise")
        assert page.evaluate("app.reading.unknown") == fresh.reading["unknown"]
        close(page.evaluate(IN_THE_PAGE, "c")[0], fresh.trace["c"][:, 0], atol=1e-4)
        close(np.array(page.evaluate(GUESSES)[2], float), fresh.coloured_text().values, atol=1e-3)


def test_samples_follow_the_models_probabilities(open_page):
    model, speech = load("tolstoy"), 'Anna smiled. "I do not know where he has gone,'
    page = open_page(explore(model, speech))
    asked = [{"position": len(speech) - 1, "seed": seed} for seed in range(60)]
    firsts = [page.evaluate(ASK, ["continuations", each])[0][0] for each in asked]
    odds = probe.predict(model, speech)[-1] ** (1 / 0.6)
    chance = odds[model.vocabulary.encode('"')[0]] / odds.sum()
    assert firsts.count('"') / 60 == pytest.approx(chance, abs=0.2) and 0.25 < chance < 0.75


def test_the_longest_text_makes_a_small_page(tmp_path):
    explore(load("tolstoy"), (FERRY * 7)[:20_000]).save_page(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 3_000_000


def test_a_pasted_page_is_read_in_parts_and_can_be_replaced_meanwhile(open_page):
    model = load("tolstoy")
    page = open_page(explore(model, "a"))
    page.get_by_label("Text to read").fill((FERRY * 7)[:20_000])
    expect(page.locator(".notice")).to_contain_text("Still reading")
    lab.type_text(page, "Anna")
    close(settled(page).evaluate(IN_THE_PAGE, "c")[0], trace(model, "Anna")["c"][:, 0], 1e-4)
    page.get_by_label("Text to read").fill("a" * 20_001)
    expect(page.locator(".notice")).to_contain_text("up to 20,000 characters")


def test_an_undo_that_is_read_in_parts_does_not_blame_the_text(open_page):
    model, edits = small_model(), [Edit("c", 0, 1, 2), Edit("c", 0, 1, 1800)]
    page = open_page(explore(model, FERRY[:2000], edits=edits, views=["text", "edit"]))
    # A clock that runs fast makes any model slow enough to be read in parts.
    page.evaluate("() => { let now = 0; performance.now = () => (now += 5); }")
    page.evaluate(
        "widget.on('change:reading', () => (window.parted ||= widget.get('reading').isPartial))"
    )
    press(page, "Undo")
    expect(page.locator(".edits > div")).to_have_count(1)
    assert settled(page).evaluate("window.parted")
    expect(page.locator(".notice")).not_to_contain_text("taken back")


def test_a_pattern_that_would_run_for_ever_is_stopped(open_page):
    page = open_page(explore(load("tolstoy"), FERRY[:300], views=["text", "search"]))
    page.get_by_label("Property", exact=True).select_option("pattern")
    page.get_by_label("Regular expression").fill(r"(\w+ ?)+!!")
    press(page, "Find")
    expect(page.locator("[data-view=search]")).to_contain_text("takes too long")


def test_a_property_from_python_holds_for_its_own_text_alone(open_page):
    own = {"vowel": lambda text: [char in "aeiou" for char in text]}
    page = open_page(explore(load("tolstoy"), "one by one", views=["search"], properties=own))
    press(page, "Find")
    expect(page.locator("tr.control")).to_be_visible()
    page.get_by_label("Text to read").fill("two by two")
    press(settled(page), "Find")
    expect(page.locator("[data-view=search]")).to_contain_text("only for the text")


def test_a_cell_that_only_looks_like_ours_is_recorded_and_says_so(open_page):
    def leaky(x, h_prev, p):
        return {"h": 0.5 * h_prev + np.tanh(x @ p["W"].T + h_prev @ p["U"].T + p["b"])}

    cell = Cell(leaky, scratch.RNN(len(LETTERS), 4, seed=0).params, "h")
    page = open_page(explore(cell, TYPED, encoder=LETTERS))
    expect(page.locator(".notice")).to_contain_text("one recorded run")
    expect(page.get_by_label("Text to read")).to_have_count(0)
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
    h = trace(cell, TYPED, encoder=LETTERS)["h"][:, 0, 0]
    close(numbers(page.locator(".sentence")), h[-2:])
    press(page, "Search", "Find")
    expect(page.locator("tr.control")).to_be_visible()


@pytest.mark.parametrize("text", ["", "</script><!--<script><img src=x onerror=alert(1)>🦜"])
def test_text_stays_text(open_page, text):
    page = open_page(explore(load("tolstoy"), text))
    expect(page.locator(".passage")).to_have_text(text)
    expect(page.locator("img")).to_have_count(0)


def test_a_page_whose_scripts_are_blocked_says_what_to_do(browser, tmp_path):
    explore(load("shakespeare"), "To be").save_page(tmp_path / "page.html")
    for scripts_run in (False, True):
        page = browser.new_page(java_script_enabled=scripts_run)
        page.goto((tmp_path / "page.html").as_uri())
        assert ("Trust HTML" in page.locator("main").inner_text()) != scripts_run
        page.close()


def test_a_page_works_in_a_sandboxed_frame_as_jupyterlab_shows_it(browser, tmp_path):
    explore(load("shakespeare"), "To be").save_page(tmp_path / "page.html")
    with browser.new_page(offline=True) as page:
        page.set_content('<iframe sandbox="allow-scripts"></iframe>')
        saved = (tmp_path / "page.html").read_text(encoding="utf-8")
        page.locator("iframe").evaluate("(frame, saved) => (frame.srcdoc = saved)", saved)
        expect(page.frame_locator("iframe").locator(".passage")).to_have_text("To be")


def test_explain_keeps_a_chosen_colouring_and_names_a_units_direction(open_page):
    layer = torch.nn.LSTM(len(LETTERS), 2, bidirectional=True)
    page = open_page(explore(layer, TYPED, encoder=LETTERS, views=["text", "explain"], signal="f"))
    expect(page.get_by_label("Colour by")).to_have_value("f")
    page.get_by_label("Explanation").select_option("shares")
    expect(page.locator("[data-view=explain]")).to_contain_text("each earlier character")
    page.get_by_label("Unit", exact=True).fill("3")
    expect(page.locator("[data-view=explain]")).to_contain_text("backward. Colour each later")
