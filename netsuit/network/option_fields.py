"""The fields of an options model, in the terms that flags and forms are built from."""

from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel


@dataclass(frozen=True)
class OptionField:
    name: str
    title: str
    description: str
    default: Any
    kind: type
    choices: tuple[str, ...]

    @property
    def flag(self) -> str:
        return flag(self.name)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def option_fields(model: type[BaseModel]) -> list[OptionField]:
    fields = []
    for name, field in model.model_fields.items():
        annotation: Any = field.annotation
        if type(None) in get_args(annotation):
            annotation = get_args(annotation)[0]
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        kind = str if choices else get_origin(annotation) or annotation
        title, description = field.title or name, field.description or ""
        fields.append(OptionField(name, title, description, field.default, kind, choices))
    return fields
