"""Train a character-level recurrent network on paragraphs of text, each at its own length.

    python examples/char_rnn.py [FILE]

The model is written for one paragraph. `ragged` and `vmap` make a batch of it with no padding, and the
training step is compiled once, although no two batches have the same lengths.
"""

import argparse
import re
import time
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from tqdm import tqdm

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, nn, random

HIDDEN, BATCH, BREAK = 96, 32, 0  # BREAK is the code that comes before and after every paragraph.


def advance(params, state, code):
    return xp.tanh(params["recur"] @ state + params["embed"][code])


def surprise(params, codes):
    """The negative log likelihood of one paragraph. `codes` has whatever length the paragraph has."""
    step = lambda state, code: (advance(params, state, code),) * 2
    _, states = lax.scan(step, xp.zeros(HIDDEN, xp.float32), codes[:-1])
    log_odds = nn.log_softmax(states @ params["read"] + params["bias"])
    return -log_odds[xp.arange(log_odds.shape[0]), codes[1:]].sum()


def loss(params, paragraphs):
    """Nats for each character of a ragged batch."""
    return ax.vmap(surprise, (None, 0))(params, paragraphs).sum() / (paragraphs.sizes[0] - 1).sum()


def train(params, paragraphs, characters, loss, select):
    """RMSProp on random minibatches. Return the parameters, and how often the step was compiled."""
    traces = []

    @ax.jit
    def update(params, squares, batch, rate):
        traces.append(None)  # Python runs this only when the step is compiled.
        value, slopes = ax.value_and_grad(loss)(params, batch)
        squares = ax.tree.map(lambda s, g: 0.95 * s + 0.05 * g * g, squares, slopes)
        params = ax.tree.map(lambda p, g, s: p - rate * g / xp.sqrt(s + 1e-10), params, slopes, squares)
        return params, squares, value

    squares, rng, seen = ax.tree.map(xp.zeros_like, params), np.random.default_rng(0), 0
    with tqdm(total=characters, unit="char", unit_scale=True) as progress:
        while seen < characters:
            batch = paragraphs[rng.integers(len(paragraphs), size=BATCH)]
            params, squares, value = update(params, squares, select(batch), 0.005 * (1 - seen / characters))
            seen += len(batch.values)
            progress.set_postfix(loss=f"{value:.2f}", refresh=False)
            progress.update(min(seen, characters) - progress.n)
    return params, len(traces)


@ax.jit
def generate(params, key):
    def step(carry, key):
        state = advance(params, *carry)
        code = random.categorical(key, (state @ params["read"] + params["bias"]) / 0.7)
        return (state, code), code

    return lax.scan(step, (xp.zeros(HIDDEN, xp.float32), BREAK), random.split(key, 400))[1]


def bigram_loss(training, held_out, size):
    """The baseline: each character predicted from the one before, with a little smoothing."""
    pairs = lambda paragraphs: tuple(np.concatenate([(codes[:-1], codes[1:]) for codes in paragraphs], 1))
    counts = np.full((size, size), 0.05)
    np.add.at(counts, pairs(training), 1)
    return -np.log(counts / counts.sum(1, keepdims=True))[pairs(held_out)].mean()


def main(loss=loss, select=lambda batch: batch):
    """`char_rnn_mpi.py` passes a loss over all ranks, and a way to select each rank's part of a batch."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, help="UTF-8 text; by default, Python's own help topics")
    parser.add_argument("--characters", type=int, default=6_000_000, help="how many characters to train on")
    options = parser.parse_args()
    try:
        text = options.file.read_text(encoding="utf-8-sig") if options.file else "\n\n".join(topics.values())
    except (OSError, UnicodeDecodeError) as error:
        parser.error(f"cannot read {options.file} as UTF-8 text: {error}")
    paragraphs = sorted({" ".join(part.split()) for part in re.split(r"\n\s*\n", text)} - {""})
    if len(paragraphs) < 2:
        parser.error("the text needs at least two different paragraphs, with a blank line between them")

    alphabet = ["\n", *sorted(set("".join(paragraphs)))]
    code_of = {character: code for code, character in enumerate(alphabet)}
    coded = [np.array([BREAK, *map(code_of.get, paragraph), BREAK]) for paragraph in paragraphs]
    held_out, training = coded[::10], [codes for number, codes in enumerate(coded) if number % 10]
    lengths = list(map(len, paragraphs))
    print(f"{len(paragraphs):,} paragraphs, median length {np.median(lengths):.0f}, longest {max(lengths):,}")

    size = len(alphabet)
    shapes = {"embed": (size, HIDDEN), "recur": (HIDDEN, HIDDEN), "read": (HIDDEN, size), "bias": (size,)}
    keys = dict(zip(shapes, random.split(random.key(0), len(shapes))))
    params = {name: 0.05 * random.normal(keys[name], shape, xp.float32) for name, shape in shapes.items()}
    # A short text is overfitted long before the default budget is spent.
    characters, start = min(options.characters, 20 * sum(lengths)), time.perf_counter()
    params, compilations = train(params, ax.ragged(training), characters, loss, select)
    seconds = time.perf_counter() - start

    held_out_loss = ax.jit(loss)(params, select(ax.ragged(held_out)))
    print(f"held-out loss: {held_out_loss:.3f} nats a character")
    print(f"bigram model:  {bigram_loss(training, held_out, size):.3f}")
    print(f"speed:         {characters / seconds:,.0f} characters a second, compiling included")
    print(f"compilations of the training step: {compilations}")
    print("sample:\n" + "".join(alphabet[code] for code in generate(params, random.key(1)).tolist()))


if __name__ == "__main__":
    main()
