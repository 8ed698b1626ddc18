"""Special functions. docs/accuracy.md gives the measured error of each."""

# ruff: isort: skip_file
from anyshape.numpy import i0

from ._bessel import i0e, i1, i1e
from ._error import erf, erfc, erfcx, erfinv, log_ndtr, ndtr, ndtri
from ._gamma import (
    beta, betainc, betaln, digamma, factorial, gamma, gammainc, gammaincc, gammaln, gammasgn, multigammaln,
    polygamma, psi, zeta,
)  # fmt: skip
from ._logistic import entr, expit, kl_div, log_expit, logit, rel_entr, xlog1py, xlogy
from ._softmax import log_softmax, logsumexp, softmax

__all__ = [
    "beta", "betainc", "betaln", "digamma", "entr", "erf", "erfc", "erfcx", "erfinv", "expit", "factorial",
    "gamma", "gammainc", "gammaincc", "gammaln", "gammasgn", "i0", "i0e", "i1", "i1e", "kl_div", "log_expit",
    "log_ndtr", "log_softmax", "logit", "logsumexp", "multigammaln", "ndtr", "ndtri", "polygamma", "psi",
    "rel_entr", "softmax", "xlog1py", "xlogy", "zeta",
]  # fmt: skip
