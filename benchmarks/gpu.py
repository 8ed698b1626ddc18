"""Times the yardstick's ragged, small and special workloads on a GPU, with batches that fill it.

JAX and PyTorch run on the same card if they are installed. Each call is timed until the device has finished,
with its data already there, and every answer is compared with ours.
"""

import argparse
import importlib
import importlib.util
import os
import sys
from pathlib import Path

import numpy as np
from timing import best_times

import anyshape as ax

SCALES = {"ragged": 64, "small": 50, "special": 50}
"""How many times larger each family's batches are than on the CPU."""
BUCKETS = (1, 4, 8)


def resized(batch, scale):
    """An array or a list, with its items repeated. Short arrays are parameters, and stay as they are."""
    if len(batch) < 64:
        return batch
    positions = np.arange(max(round(len(batch) * scale), 8)) % len(batch)
    return batch[positions] if isinstance(batch, np.ndarray) else [batch[k] for k in positions]


class Runner:
    """Builds each library's calls for one workload. Off a GPU, the peers run on the CPU."""

    def __init__(self, registry, device):
        self.registry, self.device = registry, device
        self.on_gpu = device.platform == "gpu"

    def _jax_like(self, name):
        if name == "anyshape":
            return self.registry.Library(name), lambda tree: ax.device_put(tree, self.device)
        jax = importlib.import_module(name)
        jax.config.update("jax_enable_x64", True)
        # By default its float32 products are rounded to fewer bits than the others'.
        jax.config.update("jax_default_matmul_precision", "highest")
        device = jax.devices("gpu")[self.device.id] if self.on_gpu else jax.devices("cpu")[0]
        return self.registry.Library(name), lambda tree: jax.device_put(tree, device)

    def dense(self, name, args, f, with_torch):
        if name != "torch":
            lib, put = self._jax_like(name)
            run, args = lib.jit(lambda *args: f(lib, *args)), put(args)
            return [lambda: lib.block_until_ready(run(*args))]
        if with_torch is None:
            return []
        torch = importlib.import_module(name)
        device = f"cuda:{self.device.id}" if self.on_gpu else "cpu"
        tensors = [torch.from_numpy(x).to(device) for x in args]

        def call():
            result = with_torch(torch, *tensors)
            if self.on_gpu:
                torch.cuda.synchronize(device)
            return result

        return [call]

    def ragged(self, name, args, f, grad):
        """JAX takes the items padded, in one batch or sorted into several. PyTorch has no rows here."""
        if name == "torch":
            return []
        (lib, put), (params, *columns) = self._jax_like(name), args

        def total(params, batches):
            return sum(lib.vmap(lambda item: f(lib, params, *item))(batch).sum() for batch in batches)

        run, params = lib.jit(lib.value_and_grad(total) if grad else total), put(params)
        if name == "anyshape":
            layouts = [[(None, *map(ax.ragged, columns))]]
        else:
            layouts = [self.registry._buckets(columns, count) for count in BUCKETS]
        return [
            lambda batches=batches: lib.block_until_ready(run(params, batches)) for batches in put(layouts)
        ]


def load(folder, device, scale):
    """For each workload: a function that makes its arguments, one that builds its calls, and its essence."""
    sys.path.insert(0, str(folder))
    registry, found = importlib.import_module("registry"), {}
    runner = Runner(registry, device)
    factor = lambda name: scale * SCALES[name.partition("/")[0]]

    def compiled(name, target, make_args, f, essence=None, torch=None, **_):
        make = lambda: [resized(x, factor(name)) for x in make_args()]
        found[name] = make, lambda library, args: runner.dense(library, args, f, torch), essence

    def ragged(name, target, make_args, f, grad=True, **_):
        def make():
            params, *columns = make_args()
            return [params, *(resized(column, factor(name)) for column in columns)]

        found[name] = make, lambda library, args: runner.ragged(library, args, f, grad), None

    registry.compiled, registry.ragged = compiled, ragged
    registry.load(folder / "workloads")
    return {name: workload for name, workload in found.items() if name.partition("/")[0] in SCALES}


def as_arrays(result, essence):
    if isinstance(result, tuple | list):
        return [x for part in result for x in as_arrays(part, essence)]
    values = np.asarray(result.cpu() if hasattr(result, "cpu") else result)
    return [essence(values) if essence else values]


def agree(ours, theirs):
    tolerance = lambda x: 1e-2 if x.dtype == np.float32 else 1e-6
    return all(
        np.linalg.norm(x - y) <= tolerance(x) * np.linalg.norm(x) for x, y in zip(ours, theirs, strict=True)
    )


def measure(name, workload, peers):
    make, build, essence = workload
    args = make()
    (call,) = build("anyshape", args)
    (time,), answer = best_times(call), as_arrays(call(), essence)
    line, times = f"{name:26} {time * 1e3:10.3f} ms", []
    for peer in peers:
        try:
            if calls := build(peer, args):
                times.append(min(best_times(*calls)))
                differs = not agree(answer, as_arrays(calls[0](), essence))
                line += f"   {peer} {times[-1] * 1e3:10.3f} ms" + " ANSWER DIFFERS" * differs
        except RuntimeError as error:  # Padded batches can exhaust the card.
            line += f"   {peer} failed: {str(error).splitlines()[0][:60]}"
    return line + (f"   {min(times) / time:.2f}x the faster peer" if times else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the workloads whose names have one of these")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of every batch")
    parser.add_argument("--yardstick", type=Path, default=Path(__file__).parents[2] / "shared" / "yardstick")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Or JAX takes most of the card.
    device = ax.device_put(0, options.device).device
    peers = [name for name in ("jax", "torch") if importlib.util.find_spec(name)]
    print(f"{device.device_kind}, scale {options.scale:g}, peers: {', '.join(peers) or 'none installed'}")
    for name, workload in load(options.yardstick, device, options.scale).items():
        if any(word in name for word in options.words or [""]):
            print(measure(name, workload, peers), flush=True)


if __name__ == "__main__":
    main()
