"""The exceptions that anyshape raises, beside Python's own."""


class ShapeError(ValueError):
    """Shapes do not fit an operation or a spec, at trace time or at run time."""


class ConcretizationTypeError(TypeError):
    """Python asked for a value, or a size, that is known only at run time."""


class UnexpectedTracerError(RuntimeError):
    """A traced value outlived the transform that made it."""
