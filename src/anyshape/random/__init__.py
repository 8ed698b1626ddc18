"""Random draws as pure functions of a key."""

from ._continuous import gumbel, normal, uniform
from ._discrete import bernoulli, categorical, choice, geometric, permutation, rademacher, randint
from ._keys import PRNGKey, bits, clone, fold_in, key, key_data, split, wrap_key_data
