"""Spectra and alignment of real molecules of unequal size.

    python examples/molecules.py [--plot molecules.png]

The molecules are the G2 set (Curtiss, Raghavachari, Redfern and Pople, 1997), from the `ase` package. The
eigenvalues of a molecule's Coulomb matrix (Rupp, Tkatchenko, Müller and von Lilienfeld, 2012) do not depend
on its pose or the order of its atoms, so they can recognise it. A polar decomposition then recovers the pose.
"""

import argparse

import numpy as np
from ase.collections import g2
from scipy.spatial.transform import Rotation

import anyshape as ax
import anyshape.numpy as xp
from anyshape.scipy.linalg import polar

BOHR, JITTER = 0.529177, 0.001  # In ångström.


def spectrum(charges, positions):
    """The eigenvalues of the Coulomb matrix, largest first: one for each atom."""
    diagonal = xp.eye(charges.shape[0], dtype=bool)
    distances = xp.linalg.norm(positions[:, None] - positions, axis=-1) / BOHR
    matrix = xp.where(diagonal, 0.5 * charges**2.4, xp.outer(charges, charges) / distances)
    return xp.linalg.eigvalsh(matrix)[::-1]


def align(moved, reference):
    """`moved`, turned and shifted to lie as close to `reference` as it can, and the distance that remains."""
    centred, centre = moved - moved.mean(0), reference.mean(0)
    turn, stretch = polar(centred.T @ (reference - centre))
    # The best orthogonal map may be a reflection. The best rotation then undoes it along the weakest axis.
    weakest = xp.linalg.eigh(stretch)[1][:, 0]
    turn = turn - (1 - xp.linalg.det(turn)) * xp.outer(turn @ weakest, weakest)
    aligned = centred @ turn + centre
    return aligned, xp.sqrt(((aligned - reference) ** 2).sum(1).mean())


def plot(file, molecules, spectra):
    from matplotlib.figure import Figure

    axes = Figure(layout="constrained").subplots()
    for atoms, values in zip(molecules, spectra):
        axes.plot(xp.full(len(values), atoms.numbers.sum()), xp.abs(values), "_", color=f"C{len(atoms) // 5}")
    title = "Spectra of 1-4 atoms (blue), 5-9 (orange) and more (green)"
    axes.set(title=title, xlabel="total nuclear charge", ylabel="size of eigenvalue", yscale="log")
    axes.figure.savefig(file, dpi=150)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plot", help="an image file to draw; it needs matplotlib")
    options = parser.parse_args()
    molecules, rng = list(g2), np.random.default_rng(0)
    charges = ax.ragged([atoms.numbers.astype(float) for atoms in molecules])
    positions = ax.ragged([atoms.positions for atoms in molecules])
    (sizes,) = charges.sizes
    print(f"{len(molecules)} molecules of {sizes.min()} to {sizes.max()} atoms")

    def disguised(atoms):
        turned = Rotation.random(rng=rng).apply(atoms.positions)
        return turned + rng.normal(size=3) + JITTER * rng.normal(size=turned.shape)

    moved = ax.ragged(list(map(disguised, molecules)))
    spectra_of = ax.jit(ax.vmap(spectrum))
    spectra = spectra_of(charges, positions)
    known, unknown = spectra.to_padded(), spectra_of(charges, moved).to_padded()
    nearest = xp.linalg.norm(unknown[:, None] - known, axis=-1).argmin(1)
    print(f"recognised by their spectra after moving: {(nearest == xp.arange(len(molecules))).sum()}")
    print("spectrum of water:", spectra[g2.names.index("H2O")].round(3))

    distances = ax.jit(ax.vmap(align))(moved, positions)[1]
    print(f"largest distance after alignment: {distances.max():.4f} angstrom, with noise of {JITTER} an axis")

    # The derivative goes through an eigendecomposition of each molecule's own size.
    largest = lambda positions: ax.vmap(lambda z, r: spectrum(z, r)[0])(charges, positions).sum()
    slopes = ax.jit(ax.grad(largest))(positions)
    print(f"largest net slope under translation, which should vanish: {abs(slopes.sum(1)).max():.1e}")
    if options.plot:
        plot(options.plot, molecules, spectra)


if __name__ == "__main__":
    main()
