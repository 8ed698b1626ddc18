"""Train the character model of `char_rnn.py` on several MPI ranks.

    mpiexec -n 2 python examples/char_rnn_mpi.py [FILE]

Every rank draws the same minibatch and keeps a part of it with about as many characters as the others have.
Only the loss knows about ranks: its gradient is that of the whole minibatch, so the training loop is
unchanged, and all ranks hold the same parameters.
"""

import contextlib
import io

import char_rnn

import anyshape as ax
from anyshape import distributed, lax


@distributed.spmd(local_argnums=1)
def loss(params, paragraphs):
    """Nats for each character, over the paragraphs of all ranks."""
    surprises = ax.vmap(char_rnn.surprise, (None, 0))(params, paragraphs)
    total, characters = lax.psum((surprises.sum(), (paragraphs.sizes[0] - 1).sum()), "ranks")
    return total / characters


if __name__ == "__main__":
    with contextlib.ExitStack() as silence:
        if distributed.rank() > 0:
            silence.enter_context(contextlib.redirect_stdout(io.StringIO()))
            silence.enter_context(contextlib.redirect_stderr(io.StringIO()))
        print(f"{distributed.size()} ranks")
        char_rnn.main(loss, distributed.shard)
