"""The commands that give a result."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from ._array import Array
from ._call import Call
from ._error import Error
from ._inputs import arrays_in
from ._native import Handle, NativeError, c_string, checked, library
from ._nesting import is_path
from ._result import Result
from ._spelling import respelled_error
from ._trace import Trace

# Options whose value is one more input.
_SIDE_ROLES = ("baseline", "mask", "tokens")


def _add_input(call: Call, role: str, label: str, value: Any) -> None:
    # isinstance is slow for a Mapping, and this is on the path of every small call.
    is_capture = type(value) is Trace
    if is_capture:
        value.require_finished(label)
        if value.path is not None:
            value = value.path
    if is_path(value):
        call.add_path(role, value)
    elif isinstance(arrays := arrays_in(value, label), Array):
        call.add_array(role, label, arrays)
    else:
        call.add_set(role, label, arrays, is_capture)


def _take_rules(options: dict[str, Any]) -> Sequence[Mapping[str, Any]]:
    """Rules that are values. The path of a rules file stays an option."""
    if options.get("rules") is None or is_path(options["rules"]):
        return ()
    rules = options.pop("rules")
    if not isinstance(rules, Sequence) or not all(isinstance(rule, Mapping) for rule in rules):
        raise Error('rules: give a path, or a list such as [{"match": "conv*", "atol": 0.1}]')
    return rules


def _take_reports(options: dict[str, Any]) -> Sequence[Any]:
    """Refuses a bad extension before the work is done, and asks for pictures if need be."""
    given = options.pop("report", None) or []
    paths = list(given) if isinstance(given, list | tuple) else [given]
    for path in paths:
        if not is_path(path):
            raise Error("report: give a path, or a list of them")
        wants_pictures = ctypes.c_bool()
        checked(library.te_report_form(c_string(path), wants_pictures))
        if wants_pictures:
            options.setdefault("pictures", True)
    return paths


def evaluate(
    command: str,
    inputs: Sequence[tuple[str, str, Any]],
    options: dict[str, Any],
    last_rules: Sequence[Mapping[str, Any]] = (),
) -> Result:
    """Each input is a role, a label and a value. `last_rules` follow the user's."""
    verbosity = bool(options.pop("verbose", False)) - bool(options.pop("quiet", False))
    reports: Sequence[Any] = ()
    try:
        call = Call(command)
        for role, label, value in inputs:
            _add_input(call, role, label, value)
        if options:
            for role in _SIDE_ROLES:
                if (value := options.pop(role, None)) is not None:
                    _add_input(call, role, role, value)
            reports = _take_reports(options)
            last_rules = [*_take_rules(options), *last_rules]
            call.add_options(options)
        for rule in last_rules:
            call.add_rule(rule)
        handle = call.run(lambda: Handle(library.te_evaluate(call.address), library.te_result_free))
    except NativeError as error:
        raise respelled_error(error, command) from None
    result = Result(handle, command, verbosity)
    for path in reports:
        result.save(path)
    return result


def diff(golden: Any, test: Any, **options: Any) -> Result:
    """Are these the same, how far apart are they, and why? `golden` is the reference."""
    return evaluate("diff", [("golden", "golden", golden), ("test", "test", test)], options)


def assert_close(actual: Any, expected: Any, **options: Any) -> None:
    """Raises an AssertionError that holds the report, unless diff(expected, actual) passes."""
    __tracebackhide__ = True  # For pytest.
    inputs = [("golden", "expected", expected), ("test", "actual", actual)]
    result = evaluate("diff", inputs, options)
    if not result.passed:
        raise AssertionError(str(result))


def accuracy(scores: Any, labels: Any, **options: Any) -> Result:
    """Top-1 or top-k accuracy, losses and per-class results."""
    inputs = [("scores", "scores", scores), ("labels", "labels", labels)]
    return evaluate("accuracy", inputs, options)


def psnr(golden: Any, test: Any, **options: Any) -> Result:
    """PSNR, and with `ssim=True` SSIM, for each image."""
    return evaluate("psnr", [("golden", "golden", golden), ("test", "test", test)], options)


def stats(tensors: Any, **options: Any) -> Result:
    """The sum, extremes, mean and deviation of each tensor."""
    return evaluate("stats", [("file", "tensors", tensors)], options)
