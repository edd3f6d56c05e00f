"""How a schema is declared: the schemas of values, the keys of a mapping, and the model that holds them.

pydantic-core does the validating. pydantic's own models would nearly double a small project's cold run.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from pydantic_core import InitErrorDetails, SchemaValidator, ValidationError, core_schema

from adr_ledger.formats.yaml import Scalar
from adr_ledger.model.ledger import CheckTypeLookup, SpecProblem

T = TypeVar("T")
U = TypeVar("U")
M = TypeVar("M", bound="Model")

JsonSchema = dict[str, Any]

HALF_A_CHARACTER = "holds half of a character; write the character itself"
MODELS: dict[str, type["Model"]] = {}  # by name; defining a subclass of Model adds it
_REQUIRED: Any = object()


class Validation:
    """The context of one validation: what it needs from outside, and its notes for error messages."""

    def __init__(
        self,
        check_type: CheckTypeLookup | None = None,
        scopes: Mapping[str, Any] | None = None,
        *,
        skips_unknown_keys: bool = False,
    ) -> None:
        self.scopes = scopes or {}  # those that the config names
        self.skips_unknown_keys = skips_unknown_keys
        self.check_type = check_type
        self.models: dict[int, type[Model]] = {}  # what each mapping was read as, by the id() of its keys


class Schema(Generic[T]):
    """What one value may be: as pydantic-core validates it, and as an editor's JSON Schema describes it."""

    def __init__(self, core: Any, json: JsonSchema, model_names: Sequence[str] = ()) -> None:
        """`model_names` are the models that it refers to directly."""
        self.core = core
        self.json = json
        self.model_names = model_names

    def before(self, prepare: Callable[[Any], Any]) -> "Schema[T]":
        """Return a schema that passes the value through a function first."""
        core = core_schema.no_info_before_validator_function(prepare, self.core)
        return Schema(core, self.json, self.model_names)

    def after(self, convert: Callable[[T], U]) -> "Schema[U]":
        """Return a schema that passes a valid value through a function, which may raise ValueError."""
        core = core_schema.no_info_after_validator_function(convert, self.core)
        return Schema(core, self.json, self.model_names)

    def shown_as(self, json: JsonSchema) -> "Schema[T]":
        """Return the same schema with another description for editors."""
        return Schema(self.core, json, self.model_names)

    def models(self) -> list[type["Model"]]:
        """Return the models that a value can hold, at any depth."""
        names = list(dict.fromkeys(self.model_names))
        for name in names:  # the list grows while it is walked
            for key in MODELS[name].declared.values():
                names += [each for each in key.schema.model_names if each not in names]
        return [MODELS[name] for name in names]

    def validate(self, value: object, validation: Validation) -> T:
        """Return the value in its normal form, or raise ValidationError with every mistake."""
        valid: T = self._validator.validate_python(value, context=validation)
        return valid

    @cached_property
    def _validator(self) -> SchemaValidator:
        definitions = [model.definition() for model in self.models()]
        return SchemaValidator(core_schema.definitions_schema(self.core, definitions))


class Key(Generic[T]):
    """One key of a model. On an instance it reads as the value that was given, or else as its default."""

    def __init__(
        self, schema: Schema[T], default: T, description: str, name: str = "", is_dumped: bool = True
    ) -> None:
        """`name` is how YAML spells the key, if that is not the attribute's name without a final `_`."""
        self.schema = schema
        self.default = default
        self.description = description
        self.name = name
        self.is_dumped = is_dumped
        self.is_required = default is _REQUIRED

    def __set_name__(self, model: type, attribute: str) -> None:
        self.attribute = attribute
        self.name = self.name or attribute.removesuffix("_")

    def __get__(self, instance: object, model: type) -> T:
        return self.default  # Python finds a value that was given before it asks here


def required(schema: Schema[T], description: str = "") -> Key[T]:
    """Declare a key that must be given."""
    return Key(schema, _REQUIRED, description)


@overload
def optional(schema: Schema[T], default: None, description: str = "", *, name: str = "") -> Key[T | None]: ...
@overload
def optional(schema: Schema[T], default: T, description: str = "", *, is_dumped: bool = True) -> Key[T]: ...
def optional(
    schema: Schema[Any], default: Any, description: str = "", *, name: str = "", is_dumped: bool = True
) -> Key[Any]:
    """Declare a key that may be left out."""
    if default is None:
        schema = Schema(core_schema.nullable_schema(schema.core), schema.json, schema.model_names)
    return Key(schema, default, description, name, is_dumped)


class Model:
    """A mapping with the keys that its class declares, and no others."""

    # Its keys, inherited ones first, by their names in YAML.
    declared: ClassVar[dict[str, Key[Any]]] = {}
    # Keys that mean nothing when left blank. Any other blank key is a mistake: it may be a gate half written.
    may_be_blank: ClassVar[tuple[str, ...]] = ()
    # Why a key that people expect here does not exist.
    refused_keys: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        members = [member for base in reversed(cls.__mro__) for member in vars(base).values()]
        cls.declared = {member.name: member for member in members if isinstance(member, Key)}
        MODELS[cls.__name__] = cls

    def __init__(self, **values: Any) -> None:
        """Take the values as they are, without validating them."""
        vars(self).update(values)

    def is_given(self, attribute: str) -> bool:
        """Return whether the author wrote this key."""
        return attribute in vars(self)

    def replace(self, **values: Any) -> Self:
        """Return a copy with other values."""
        return type(self)(**vars(self) | values)

    def dump(self, *, defaults: bool = True) -> dict[str, Any]:
        """Return the model as plain data. Without `defaults`, a key that has its default is left out."""
        given = vars(self)
        dumped = {}
        for name, key in self.declared.items():
            value = given.get(key.attribute, key.default)
            if key.is_dumped and (defaults or value != key.default):
                dumped[name] = _plain(value, defaults)
        return dumped

    @classmethod
    def prepare(cls, value: Any) -> Any:
        """Return the mapping to validate, such as the one that a shorter form of the value stands for."""
        return value

    def validate(self, validation: Validation) -> None:
        """Refuse keys that do not fit together. It is called once each key is valid by itself."""

    @classmethod
    def definition(cls) -> core_schema.CoreSchema:
        """Return what `nested` refers to: pydantic-core's schema of the mapping, which gives an instance."""
        fields = {
            name: core_schema.typed_dict_field(key.schema.core, required=key.is_required)
            for name, key in cls.declared.items()
        }
        mapping = core_schema.typed_dict_schema(fields, extra_behavior="forbid")
        normalised = core_schema.with_info_before_validator_function(cls._normalise, mapping)
        return core_schema.with_info_after_validator_function(cls._build, normalised, ref=cls.__name__)

    @classmethod
    def _normalise(cls, value: Any, info: Any) -> Any:
        """Expand a shorthand, and drop the keys that may be blank and are."""
        value = cls.prepare(value)
        if not isinstance(value, dict):
            return value
        validation: Validation = info.context
        validation.models.update((id(key), cls) for key in value)
        if validation.skips_unknown_keys:
            value = {key: value[key] for key in cls.declared if key in value}
        return {key: item for key, item in value.items() if not (key in cls.may_be_blank and is_null(item))}

    @classmethod
    def _build(cls, values: dict[str, Any], info: Any) -> Self:
        model = cls(**{cls.declared[name].attribute: value for name, value in values.items()})
        model.validate(info.context)
        return model


def nested(model: type[M] | str) -> Schema[M]:
    """Return the schema of a model. One that holds itself is given by name."""
    name = model if isinstance(model, str) else model.__name__
    return Schema(core_schema.definition_reference_schema(name), {"$ref": f"#/definitions/{name}"}, [name])


def _plain(value: Any, defaults: bool) -> Any:
    if isinstance(value, list):
        return [_plain(item, defaults) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, defaults) for key, item in value.items()}
    return value.dump(defaults=defaults) if isinstance(value, Model) else value


def is_null(value: Any) -> bool:
    """Return whether a YAML value is null or was left blank."""
    return value is None or (isinstance(value, Scalar) and value.is_null)


class MissingKey(str):
    """A message which says that a key is needed. Mistyping that key causes one too."""


def refuse(problems: Iterable[SpecProblem]) -> None:
    """Raise all these mistakes at once, each at its own place inside the value being validated."""
    errors = [
        InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": message})
        for place, message in problems
    ]
    if errors:
        raise ValidationError.from_exception_data("ledger", errors)
