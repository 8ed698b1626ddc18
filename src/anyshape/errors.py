"""The exceptions that anyshape raises, beside Python's own."""

from .source import user_line


class ShapeError(ValueError):
    """Shapes do not fit an operation or a spec, at trace time or at run time."""


class ConcretizationTypeError(TypeError):
    """Python asked for a value, or a size, that is known only at run time."""


# JAX tells these apart by what Python asked for.
TracerArrayConversionError = TracerBoolConversionError = TracerIntegerConversionError = (
    ConcretizationTypeError
)


class UnexpectedTracerError(RuntimeError):
    """A traced value outlived the transform that made it."""


def located(message: str) -> str:
    """`message`, followed by the line of the user's program that is running."""
    return f"{message} (at {user_line()})"
