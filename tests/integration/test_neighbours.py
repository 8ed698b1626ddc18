"""Arrays go to and from pandas, matplotlib and PyTorch."""

import io

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

import anyshape as ax
import anyshape.numpy as xp

X = xp.arange(3.0)


def test_pandas():
    table = pd.DataFrame({"group": [1, 1, 2], "x": X, "square": X**2})
    assert table.dtypes.tolist() == [np.int64, np.float64, np.float64]
    assert (table.x + X).tolist() == (X + table.x).tolist() == [0, 2, 4]
    assert pd.DataFrame(xp.eye(2)).to_numpy().tolist() == [[1, 0], [0, 1]]
    total = ax.jit(xp.sum)
    assert [total(table.x), total(table.square), total(table), total(table.group.astype("Int64"))] == [
        3,
        5,
        12,
        4,
    ]
    assert ax.vmap(xp.sum)(ax.ragged(rows.square for _, rows in table.groupby("group"))).tolist() == [1, 4]
    copy = xp.asarray(table.x)
    table.loc[0, "x"] = 7
    assert copy[0] == X[0] == 0


def test_matplotlib():
    axes = Figure().subplots()
    (line,) = axes.plot(X, X**2)
    assert line.get_xydata().tolist() == [[0, 0], [1, 1], [2, 4]]
    assert axes.hist(X, 3)[0].tolist() == [1, 1, 1]
    assert axes.imshow(xp.eye(2)).get_array().tolist() == [[1, 0], [0, 1]]
    assert axes.scatter(X, -X, c=X).get_offsets().tolist() == [[0, 0], [1, -1], [2, -2]]
    assert axes.set_xlim(X[0], X[2]) == (0, 2)
    axes.figure.savefig(io.BytesIO())


def test_pytorch_in_every_dtype():
    for name in xp.__array_namespace_info__().dtypes():
        x = xp.arange(6).reshape(2, 3).astype(name).T
        tensor = torch.from_dlpack(x)
        assert tensor.dtype == getattr(torch, name)
        np.testing.assert_array_equal(xp.from_dlpack(tensor.T), x.T, strict=True)


def test_writing_to_a_tensor_changes_no_array():
    tensor = torch.from_dlpack(X)
    copies = [xp.from_dlpack(tensor), xp.asarray(tensor), ax.jit(lambda x: x)(tensor)]
    tensor += 1
    assert [x.tolist() for x in (X, *copies)] == [[0, 1, 2]] * 4
