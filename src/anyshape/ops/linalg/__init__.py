"""The primitives of linear algebra. Each takes matrices in its last two axes, after any batch axes.

Operands have one inexact dtype and one batch shape.
"""

from . import cholesky, determinant, eigen, lu, matrices, qr, svd, triangular
