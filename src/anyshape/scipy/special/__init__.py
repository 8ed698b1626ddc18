"""Special functions."""

from ._logistic import entr, expit, log_expit, logit, xlog1py, xlogy
from ._softmax import log_softmax, logsumexp, softmax

__all__ = ["entr", "expit", "log_expit", "log_softmax", "logit", "logsumexp", "softmax", "xlog1py", "xlogy"]
