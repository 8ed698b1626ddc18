"""Common access patterns and whole programs, as rows like those of the table of operations."""

import numpy as np
from table.row import Row, indices, integers, positive, reals

import anyshape as ax
import anyshape.numpy as xp
from anyshape import lax, nn, random

ROWS = []


def pattern(name, f, *args, **options):
    """`f(xp, *args)`, which NumPy can run too."""
    ROWS.append(Row(f"pattern.{name}", lambda *xs: f(xp, *xs), lambda *xs: f(np, *xs), args, **options))


def program(*args, **options):
    return lambda f: ROWS.append(Row(f"program.{f.__name__}", f, None, args, **options))


def weights(spec):
    return reals(spec).map(lambda x: x / x.shape[0] ** 0.5)


vector, matrix = reals("n"), reals("n, m")
for name in ("sum", "max", "var", "cumsum", "argmax"):
    for axis in (0, 1):
        along = lambda xp, x, name=name, axis=axis: getattr(xp, name)(x, axis=axis)
        pattern(f"{name}_axis{axis}", along, matrix, smooth=name != "argmax")
    pattern(name, lambda xp, x, name=name: getattr(xp, name)(x), vector, smooth=name != "argmax")
pattern("chain", lambda xp, x, y: 2 * x * y + xp.abs(x - y), vector, vector)
pattern("any", lambda xp, x: xp.any(x > 9, axis=1), matrix, smooth=False)
pattern("integers", lambda xp, x: (x * 3 + 1) % 7 + x // 5, integers("n"))
pattern("complex", lambda xp, x, y: xp.abs((x + 1j * y) ** 2 + 1), vector, vector)
pattern("broadcast", lambda xp, x, row, column: x * row + column[:, None], matrix, reals("m"), vector)
pattern("normalise", lambda xp, x: x / xp.sqrt(xp.sum(x * x, axis=1, keepdims=True)), matrix)
pattern("standardise", lambda xp, x: (x - x.mean(axis=0)) / x.std(axis=0), matrix)
pattern("transpose", lambda xp, x: x.T.flatten(), matrix)
pattern("symmetrise", lambda xp, x: x + x.T, reals("n, n"))
pattern("permute", lambda xp, x: x.transpose(2, 0, 1).flatten(), reals("n, m, k"))
pattern("reverse", lambda xp, x: x[::-1] + 1, vector)
pattern("every_other", lambda xp, x: x[:-1:2] + x[1::2], vector)
pattern("roll", lambda xp, x: xp.roll(x, 1, 0) + xp.roll(x, -1, 1) - 2 * x, matrix)
pattern("stencil", lambda xp, x: x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2], matrix)
pattern("pad", lambda xp, x: xp.pad(x, 1), matrix)
pattern("stack", lambda xp, x, y: xp.stack([x, y, x * y], 1), vector, vector)
pattern("concatenate", lambda xp, x: xp.concatenate([x, -x], 1) * 2, matrix)
pattern("gather", lambda xp, x, i: x[i], vector, indices("n", "n"))
pattern("gather_rows", lambda xp, x, i: x[i], matrix, indices("n", "n"))
pattern("gather_columns", lambda xp, x, i: x[:, i], matrix, indices("m", "m"))
pattern("take_along", lambda xp, x, i: xp.take_along_axis(x, i[:, None], 1), matrix, indices("n", "m"))
pattern("outer", lambda xp, x, y: xp.outer(x, y), vector, reals("m"))
pattern("matvec", lambda xp, a, x: a @ x, matrix, reals("m"))
pattern("vecmat", lambda xp, a, x: x @ a, matrix, vector)
pattern("cross", lambda xp, x, y: xp.cross(x, y), reals("n, 3"), reals("n, 3"))
pattern("distances", lambda xp, x: xp.sqrt(((x[:, None] - x) ** 2).sum(-1) + 1), reals("n, 3"))


@program(vector, indices("n", "n"))
def scatter_add(x, i):
    return x.at[i].add(x * x)


@program(vector, indices("n", "n"))
def scatter_set(x, i):
    return x.at[i].set(1.0)


@program(matrix, integers("n", 0, 100))
def segment_sum(x, segments):
    return ax.ops.segment_sum(x, segments, 100)


@program(matrix)
def softmax(x):
    return nn.softmax(x)


@program(matrix, indices("n", "m").map(abs))
def cross_entropy(x, labels):
    return -(nn.log_softmax(x) * nn.one_hot(labels, x.shape[1], dtype=x.dtype)).sum()


@program(matrix)
def layer_norm(x):
    return nn.gelu((x - x.mean(1, keepdims=True)) * lax.rsqrt(x.var(1, keepdims=True) + 1e-5))


@program(vector, vector, positive("n"))
def adam(p, g, v):
    v = 0.999 * v + 0.001 * g * g
    return p - 0.01 * g / (xp.sqrt(v) + 1e-8), v


@program(vector, smooth=False)
def update_in_loop(x):
    return lax.fori_loop(1, len(x), lambda i, x: x.at[i].add(0.5 * x[i - 1]), x)


@program(matrix)
def smoothing(x):
    return lax.scan(lambda level, row: (0.9 * level + 0.1 * row,) * 2, x[0], x)[1]


@program(matrix)
def batch_of_scans(x):
    return ax.vmap(lambda row: lax.scan(lambda c, v: (xp.tanh(c + v),) * 2, row[0], row)[1])(x)


@program(reals("n, n"))
def heat(u):
    step = lambda _, u: u.at[1:-1, 1:-1].set((u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4)
    return lax.fori_loop(0, 10, step, u)


@program(positive("n"), smooth=False)
def newton(x):
    root = lambda a: lax.while_loop(lambda r: abs(r * r - a) > 1e-5, lambda r: (r + a / r) / 2, a)
    return ax.vmap(root)(x)


@program(weights("n, n"), vector, smooth=False)
def conjugate_gradients(a, b):
    def step(_, state):
        x, r, p = state
        q = a.T @ (a @ p) + p
        alpha = (r @ r) / (p @ q + 1e-20)
        s = r - alpha * q
        return x + alpha * p, s, s + (s @ s) / (r @ r + 1e-20) * p

    return lax.fori_loop(0, 20, step, (0 * b, b, b))[0]


@program(reals("n, 3"), reals("16, 3"), smooth=False)
def k_means(x, centres):
    nearest = xp.argmin(((x[:, None] - centres) ** 2).sum(-1), 1)
    return xp.zeros_like(centres).at[nearest].add(x) / xp.bincount(nearest, length=16)[:, None]


@program(reals("n, 8"), reals("8, 8"), smooth=False)
def viterbi(scores, moves):
    step = lambda best, score: ((best[:, None] + moves).max(0) + score, (best[:, None] + moves).argmax(0))
    last, choices = lax.scan(step, scores[0], scores)
    return lax.scan(lambda state, row: (row[state], state), last.argmax(), choices, reverse=True)[1]


@program(vector, reals("m"), smooth=False)
def time_warping(x, y):
    def row(above, value):
        cell = lambda left, near: (abs(value - near[0]) + xp.minimum(left, near[1]),) * 2
        return lax.scan(cell, above[0], (y, xp.minimum(above, xp.roll(above, 1))))[1], None

    return lax.scan(row, xp.zeros_like(y), x)[0][-1]


@program(reals("n, 16, 32"), weights("64, 128"))
def lstm(xs, w):
    def step(state, x):
        i, f, o, g = xp.split(xp.concatenate([x, state[0]], 1) @ w, 4, 1)
        cell = nn.sigmoid(f) * state[1] + nn.sigmoid(i) * xp.tanh(g)
        return (nn.sigmoid(o) * xp.tanh(cell), cell), None

    return lax.scan(step, (0 * xs[0], 0 * xs[0]), xs)[0][0]


@program(reals("n, 3"))
def lorenz(start):
    def slope(s):
        x, y, z = s
        return xp.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    step = lambda _, s: s + 0.001 * slope(s + 0.0005 * slope(s))
    return ax.vmap(lambda s: lax.fori_loop(0, 20, step, s))(start)


@program(reals("n, 6"), smooth=False)
def jacobians(x):
    return ax.vmap(ax.jacfwd(lambda v: xp.sin(v) * xp.sum(v * v) + v[::-1]))(x)


@program(reals("n, 5"), vector, smooth=False)
def logistic_hessian(x, y):
    return ax.hessian(lambda w: nn.softplus(-y * (x @ w)).sum())(xp.ones(5, x.dtype))


@program(reals("n, 16"), indices("n, 2", "n"), weights("32, 16"))
def message_passing(nodes, edges, w):
    messages = xp.tanh(xp.concatenate([nodes[edges[:, 0]], nodes[edges[:, 1]]], 1) @ w)
    return nodes.at[edges[:, 1]].add(messages)


@program(vector, smooth=False)
def metropolis(x):
    def step(state, key):
        first, second = random.split(key)
        proposal = state + random.normal(first, state.shape, state.dtype)
        is_taken = (
            xp.log(random.uniform(second, dtype=state.dtype)) < (state @ state - proposal @ proposal) / 2
        )
        return xp.where(is_taken, proposal, state), state

    return lax.scan(step, x[:3], random.split(random.key(0), len(x)))[1]


@program(reals("n, n"), smooth=False)
def life(x):
    def step(_, board):
        rows = board + xp.roll(board, 1, 0) + xp.roll(board, -1, 0)
        near = rows + xp.roll(rows, 1, 1) + xp.roll(rows, -1, 1) - board
        return ((near == 3) | ((near == 2) & (board == 1))).astype(board.dtype)

    return lax.fori_loop(0, 10, step, (x > 0).astype(xp.int32))


@program(vector)
def wave(u):
    def step(_, state):
        u, v = state
        edged = xp.pad(u, 1)
        v += 0.1 * (edged[2:] - 2 * u + edged[:-2])
        return u + 0.1 * v, v

    return lax.fori_loop(0, 20, step, (u, 0 * u))[0]
