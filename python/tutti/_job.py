from __future__ import annotations

import copy
import os
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from . import _arrays, _core, _services, _sources
from ._arrays import Argument, Array, plain
from ._errors import InputError
from ._functions import Function, call_with_arguments, digest_of, name_of, taking_mapping
from ._numpy import np
from ._program import Submission, call_program, flags_of
from ._results import FilePath
from ._services import Service
from ._space import Space, value_lists
from ._strategy import Search, Strategy, strategy_answer

Code = FilePath | Sequence[FilePath] | Callable[..., str]
Source = Code | Mapping[str, str]
Arguments = Mapping[str, Any] | Sequence[Any]


class SearchKeys(TypedDict, total=False):
    """What can also be given for a job that exists."""

    strategy: str | Callable[[Search], Strategy]
    strategy_options: Mapping[str, Any]
    max_evaluations: int
    time_limit: float
    converge: bool | float
    seed: int
    objective: str | Sequence[str]
    maximize: bool | Sequence[str]
    samples: int
    settings: Mapping[str, Any]


class JobKeys(SearchKeys, total=False):
    language: str
    files: Mapping[str, str]
    options: Sequence[str]
    problem_size: Any
    block: Any
    grid_div: Any
    shared_memory: Any
    constants: Mapping[str, Any]
    restrictions: str | Function | Iterable[str | Function]
    baseline: Mapping[str, Any]
    reference: Function | str | Mapping[str, Any]
    verifier: Function | Mapping[str, Any]
    rtol: float
    atol: float
    metrics: Mapping[str, str | Function]


# Keywords that are keys of the job file as they stand.
PLAIN_KEYS = {
    "options": "kernel.options",
    "baseline": "space.baseline",
    "rtol": "verify.rtol",
    "atol": "verify.atol",
    "strategy_options": "search.options",
    "max_evaluations": "search.max_evaluations",
    "time_limit": "search.time_limit",
    "converge": "search.converge",
    "seed": "search.seed",
    "objective": "search.objective",
    "maximize": "search.maximize",
    "samples": "measure.samples",
}


def given_keys(keys: Mapping[str, Any], known: type, context: str = "") -> dict[str, Any]:
    """Without those that are None."""
    for key in keys:
        if key not in known.__annotations__:
            raise TypeError(
                f"unexpected keyword '{key}'{context}; there are {', '.join(known.__annotations__)}"
            )
    return {key: value for key, value in keys.items() if value is not None}


class Job:
    """A kernel or a dict of formulas, its arguments and what to tune.

    It refers to your arrays, so do not change them meanwhile.
    """

    def __init__(
        self,
        source: Source,
        function: str | None = None,
        arguments: Arguments = (),
        parameters: Mapping[str, Any] | None = None,
        **keys: Unpack[JobKeys],
    ) -> None:
        given = given_keys(keys, JobKeys)
        self._start(_core.Job())
        if isinstance(source, Mapping):
            if function is not None or parameters is not None or "language" in given:
                raise TypeError("formulas take no function, language or parameters: give only arguments=...")
        elif function is None:
            raise TypeError("a source needs the name of its function")
        else:
            self.set("kernel.function", function)
        lists = value_lists(parameters or {})
        space = self._add_space(lists, given)
        if isinstance(source, Mapping):
            self.set("compute", dict(source))
        else:
            self._add_source(source, given, space, lists)
        for key in ("problem_size", "block", "grid_div"):
            if key in given:
                self.set(f"kernel.{key}", space.axes(given[key]))
        if "shared_memory" in given:
            self.set("kernel.shared_memory", space.expression(given["shared_memory"]))
        self._add_arguments(arguments, given)
        if isinstance(source, Mapping) and isinstance(arguments, Mapping):
            self._fix_integers(arguments)
        self._add_metrics(given.get("metrics", {}))
        self._apply(given)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads and checks a TOML or T1 job file."""
        return cls._holding(_core.Job.load(os.fspath(path)))

    def set(self, key: str, value: Any) -> Self:
        """Sets any key of the job file, such as "measure.cache" or "arguments.y.rtol"."""
        self._native.set(key, plain(value))
        return self

    def remove(self, key: str) -> Self:
        """Removes a key or a section."""
        self._native.remove(key)
        return self

    def text(self) -> str:
        """As a job file. The line numbers in messages refer to this text."""
        return self._native.text()

    def save(self, folder: FilePath, *, overwrite: bool = False) -> Path:
        """Writes job.toml, the sources and the arrays to a folder. Returns the job file."""
        stuck = [service.name for service in self._services.values()]
        stuck += [f"the metric '{name}'" for name in self._metrics]
        if stuck:
            raise InputError(
                f"Python functions cannot travel in a job folder: {', '.join(stuck)}. Write them as an "
                "expression or a program, or run this script under srun or mpirun"
            )
        self._native.check()
        files: dict[str, Any] = dict(self._native.describe()["files"])
        if outside := [name for name in files if os.path.isabs(name) or name.startswith("../")]:
            raise InputError(
                f"files outside the job's folder cannot travel: {', '.join(outside)}. Make the job in a "
                "folder that holds them, or give their text in `files`"
            )
        files |= {name: _arrays.bytes_of(array).data for name, array in self._lent.items()}
        files["job.toml"] = self.text().lstrip().encode()
        if not overwrite and (taken := [name for name in files if Path(folder, name).exists()]):
            raise InputError(
                f"{Path(folder, taken[-1])} exists: choose another folder, or give overwrite=True"
            )
        for name, contents in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(contents)
            if contents[:2] == b"#!":
                Path(folder, name).chmod(0o755)
        return Path(folder, "job.toml")

    def submit(self, folder: FilePath, *, overwrite: bool = False, **options: Any) -> Submission:
        """Saves the job, and runs `tutti submit` in its folder with these flags. The result has `job_id`."""
        self.save(folder, overwrite=overwrite)
        return Submission(call_program("submit", "job.toml", *flags_of(options), folder=os.fspath(folder)))

    @classmethod
    def _holding(cls, native: _core.Job) -> Self:
        job = cls.__new__(cls)
        job._start(native)
        return job

    def _start(self, native: _core.Job) -> None:
        self._native = native
        self._lent: dict[str, Array] = {}
        self._dtypes: dict[str, np.dtype[Any]] = {}
        self._services: dict[str, Service] = {}
        self._metrics: dict[str, Function] = {}
        self._unsaid: tuple[str, ...] = ()  # How the warnings begin that this job's user has no need of.

    def _changed(self, keys: Mapping[str, Any]) -> Self:
        job = copy.copy(self)
        job._native, job._services = _core.Job(self._native), dict(self._services)
        job._apply(keys)
        return job

    def _apply(self, keys: Mapping[str, Any]) -> None:
        if "strategy" in keys:
            self._choose_strategy(keys["strategy"])
        for keyword, key in PLAIN_KEYS.items():
            if keyword in keys:
                self.set(key, keys[keyword])
        for key, value in keys.get("settings", {}).items():
            self.set(key, value)

    def _choose_strategy(self, strategy: Any) -> None:
        # The options and the command that the job has are those of its own strategy.
        self.set("search.options", 0).remove("search.options").set("search.command", 0).remove(
            "search.command"
        )
        self._services.pop("strategy", None)
        if strategy != "auto":
            self.set("search.converge", False).remove("search.converge")
        if isinstance(strategy, str):
            self.set("search.strategy", strategy)
            return
        if not callable(strategy):
            raise InputError("strategy takes a name or a class, not an instance: each campaign makes its own")
        service = Service(
            f"the strategy {name_of(strategy)}", secrets.token_hex(8), strategy_answer(strategy)
        )
        self._services["strategy"] = service
        self.set("search.strategy", "external").set("search.command", service.command())

    def _add_space(self, parameters: dict[str, list[Any]], given: Mapping[str, Any]) -> Space:
        constants = given.get("constants", {})
        for name, value in constants.items():
            self.set(f"constants.{name}", repr(value) if isinstance(value, str) else value)
        self.set("parameters", parameters)
        space = Space(value_lists(constants) | parameters)
        restrictions = given.get("restrictions", [])
        for restriction in (
            [restrictions] if isinstance(restrictions, str) or callable(restrictions) else restrictions
        ):
            space.restrict(restriction)
        if space.restrictions:
            self.set("space.restrictions", space.restrictions)
        return space

    def _add_source(
        self, source: Code, given: Mapping[str, Any], space: Space, parameters: dict[str, list[Any]]
    ) -> None:
        for name, text in given.get("files", {}).items():
            self._native.add_file(name, text)
        language = given.get("language")
        if callable(source):
            first_text = self._add_generator(source, space, parameters)
            language = language or _sources.language_of(first_text)
        elif isinstance(source, str) and _sources.is_code(source):
            language = language or _sources.language_of(source)
            name = "kernel" + _sources.EXTENSIONS.get(language, "")
            self._native.add_file(name, source)
            self.set("kernel.file", name)
        else:
            self._add_paths([source] if isinstance(source, str | os.PathLike) else source)
        if language:
            self.set("kernel.language", language)

    def _add_paths(self, paths: Sequence[FilePath]) -> None:
        names, folders = [], []
        for path in map(Path, paths):
            name = _sources.path_in_job(path)
            if name is None and path.is_file():
                # As a copy, so that the job does not depend on where its source lies.
                name, text = path.name, path.read_text(encoding="utf-8-sig", errors="replace")
                self._native.add_file(name, text)
                folders += [path.absolute().parent] if 'include "' in text else []
            names.append(name or path)
        self.set("kernel.file", names)
        if folders:
            self.set("kernel.include_paths", list(dict.fromkeys(folders)))

    def _add_generator(self, source: Function, space: Space, parameters: dict[str, list[Any]]) -> str:
        function = taking_mapping(source, parameters)

        def generate(values: dict[str, Any]) -> str:
            return _services.checked_source(function({name: values[name] for name in parameters}))

        # What it prints also shows a change in a template that it reads.
        texts = [generate(configuration) for configuration in space.sample(4)]
        answer = _services.source_answer(generate, parameters)
        service = Service(f"the source {name_of(source)}", digest_of(source, *texts), answer)
        self._services["source"] = service
        self.set("kernel.generator", [*service.command(), _services.included_names(texts)])
        return texts[0]

    def _add_arguments(self, arguments: Arguments, given: Mapping[str, Any]) -> None:
        named = (
            arguments if isinstance(arguments, Mapping) else {f"arg{k}": it for k, it in enumerate(arguments)}
        )
        structs = _arrays.Structs()
        tables: dict[str, dict[str, Any]] = {}
        originals: dict[str, Any] = {}
        arrays: dict[str, Array] = {}
        for name, value in named.items():
            if isinstance(value, dict):
                tables[name], originals[name] = {"name": name, **value}, None
                continue
            wrapped = value if isinstance(value, Argument) else Argument(value)
            array = _arrays.as_argument(name, wrapped.value)
            tables[name] = {"name": name, "type": structs.name_of(array.dtype, name)}
            tables[name] |= self._contents(name, array, wrapped.keys)
            originals[name] = wrapped.value
            if array.ndim > 0:
                arrays[name], self._dtypes[name] = array, array.dtype
        outputs = [name for name in arrays if tables[name].get("access") in ("write", "read_write")]

        reference, verifier = given.get("reference"), given.get("verifier")
        if callable(reference):
            open_outputs = [name for name in outputs if not tables[name].keys() & {"expect", "expect_file"}]
            for name, values in _call_reference(reference, originals, open_outputs, tables).items():
                tables[name] |= self._expectation(name, arrays[name], values)
        elif reference is not None:
            self.set("verify.reference", reference)
        if callable(verifier):
            shown = {
                name: it for name, it in arrays.items() if tables[name].get("memory", "global") == "global"
            }
            accepts = _accepting(verifier, originals)
            self._add_verifier(
                f"the verifier {name_of(verifier)}", digest_of(verifier), accepts, shown, list(named)
            )
        elif verifier is not None:
            self.set("verify.verifier", verifier)
        if structs.types:
            self.set("types", structs.types)
        self.set("arguments", list(tables.values()))

    def _fix_integers(self, arguments: Mapping[str, Any]) -> None:
        """Kernels are far better for lengths that they know."""
        for name, value in arguments.items():
            if type(value) is int:
                self.set(f"constants.{name}", value).set(f"arguments.{name}.value", name)

    def _contents(self, name: str, array: Array, keys: dict[str, Any]) -> dict[str, Any]:
        if array.ndim == 0:
            return {"value": _arrays.scalar_value(array), **keys}
        table = {"size": list(array.shape), **keys}
        if keys.get("access") != "write" and keys.get("memory") != "local" and "fill" not in keys:
            table["file"] = self._lend(f"{name}.bin", array)
        if "expect" in keys and not isinstance(keys["expect"], str | dict):
            table |= self._expectation(name, array, table.pop("expect"))
        return table

    def _expectation(self, name: str, like: Array, values: Any) -> dict[str, str]:
        return {
            "expect_file": self._lend(f"{name}.expected.bin", _arrays.expected_values(name, values, like))
        }

    def _lend(self, file: str, array: Array) -> str:
        self._native.lend_file(file, _arrays.bytes_of(array))
        self._lent[file] = array
        return file

    def _add_verifier(
        self,
        name: str,
        key: str,
        accepts: Callable[[dict[str, Array]], bool],
        shown: dict[str, Array],
        all_names: list[str],
    ) -> None:
        if not shown:
            raise InputError(f"{name} has nothing to look at: it sees only arrays that were given as arrays")
        self._services["verifier"] = Service(name, key, _services.verifier_answer(accepts, shown))
        self._native.add_file("python_verifier.c", _services.verifier_source(key, list(shown.values())))
        self._native.narrow_verifier([all_names.index(it) for it in shown])
        self.set("verify.verifier", {"file": "python_verifier.c", "function": "ask_python"})

    def _add_metrics(self, metrics: Mapping[str, str | Function]) -> None:
        self._metrics = {name: metric for name, metric in metrics.items() if callable(metric)}
        # The engine asks for such a metric's value, and notices a change of function by this formula.
        formulas = {name: f"nan if 'Python {digest_of(it)}' else nan" for name, it in self._metrics.items()}
        self.set("metrics", {**metrics, **formulas})


def _call_reference(
    reference: Function, arguments: dict[str, Any], outputs: list[str], tables: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """It returns the outputs, in order or by name, or fills in the copies that it is given."""
    if not outputs:
        raise InputError("the reference would go unused: mark an argument with tutti.output or tutti.in_out")
    changeable = [
        name
        for name, it in arguments.items()
        if it is not None and tables[name].get("access", "read") != "read"
    ]
    copies = {name: _arrays.copy_of(arguments[name]) for name in changeable}
    result = call_with_arguments(reference, arguments | copies)
    if result is None:
        return {name: copies[name] for name in outputs}
    values = result if isinstance(result, tuple | list | dict) else [result]
    if len(values) != len(outputs) or (isinstance(values, dict) and set(values) != set(outputs)):
        found = ", ".join(values) if isinstance(values, dict) else f"{len(values)} arrays"
        raise InputError(f"{name_of(reference)} returned {found}, but the outputs are {', '.join(outputs)}")
    return values if isinstance(values, dict) else dict(zip(outputs, values, strict=True))


def _accepting(verifier: Function, arguments: dict[str, Any]) -> Callable[[dict[str, Array]], bool]:
    def accepts(arrays: dict[str, Array]) -> bool:
        try:
            with np.errstate(all="ignore"):
                verdict = call_with_arguments(verifier, arguments | arrays)
        except AssertionError:
            return False
        return verdict is None or bool(verdict)

    return accepts
