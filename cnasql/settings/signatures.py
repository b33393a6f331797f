"""Python signatures made from settings, so that `help()` and a notebook show every option."""

from collections.abc import Sequence
from inspect import Parameter, Signature

from cnasql.settings.option import Option, Settings


class Shown(str):
    """An annotation that prints without quotes."""

    __repr__ = str.__str__


def signature_of(settings: type[Settings], *required: str, positional: Sequence[str] = ()) -> Signature:
    """The `required` arguments, then the options that may be given by position, then all others as keywords."""
    options = settings.options()
    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in required]
    parameters += [parameter_for(options[name], by_position=True) for name in positional]
    parameters += [parameter_for(option) for name, option in options.items() if name not in (*required, *positional)]
    return Signature(parameters)


def parameter_for(option: Option, by_position: bool = False) -> Parameter:
    default = None if option.default == () else option.default
    return Parameter(
        option.name,
        Parameter.POSITIONAL_OR_KEYWORD if by_position else Parameter.KEYWORD_ONLY,
        default=tuple(default) if isinstance(default, tuple) else default,
        annotation=Shown(option.kind.annotation + (" | None" if default is None else "")),
    )
