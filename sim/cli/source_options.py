"""The source options, shared by every command that reads logged steps."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from learners.errors import BadInput

Sources = Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Data files, patterns, or a run's folder.")]

_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "column": (list[str], "ROLE=EXPRESSION", 'A column, several (state=age,grade), or SQL (reward="gain - cost").'),
    "where": (str, "EXPRESSION", "Keep the rows for which this SQL is true."),
    "header": (str, "NAME,...", "The columns' names, for a file with no header."),
    "ends": (str, "terminated|truncated|every-row", "How episodes end, where the file does not say."),
    "behaviour": (str, "uniform|estimate|FILE", "The logging policy, where the file has no probabilities."),
    "legal": (str, "seen|all", "The actions that a maximum ranges over. Default: those logged in the state."),
    "actions": (str, "A,B,...", "The full set of actions. Default: all in the log."),
    "max_steps": (int, "N", "Episodes of this length were cut off."),
    "time_unit": (str, "UNIT", "Discount by the time column, with gamma for each day, 15 minutes, 1, ..."),
    "by": (str, "COLUMNS", "One learner, and one bootstrap cluster, for each participant."),
    "actor": (str, "NAME", "Which stream, where a run or its export holds several."),
    "lists": (bool, None, "A row holds an episode, in list cells."),
    "steps_per_row": (int, "N", 'A row holds N steps, as in --column action="choice1;choice2".'),
    "chain": (bool, None, "An episode ends where the next state is not the following row's state."),
    "final_rows": (str, "state|reward", "A last row with no action holds the final state, or a reward as well."),
    "vector": (bool, None, "The state's columns are a vector of numbers, for learners with features."),
    "blank_reward": (float, "NUMBER", "What a blank reward means."),
    "time_format": (str, "FORMAT", "How dates are written, such as %d/%m/%Y."),
    "sheet": (str, "NAME", "Which sheet of a workbook."),
    "encoding": (str, "NAME", "The text's encoding, if it is neither Unicode nor Western European."),
    "holdout": (float, "F", "Set this share of the episodes, or of the participants, aside for evaluation."),
}


def with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the source options. Its parameter `source` receives a dict of the `[source]` keys given."""

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {key: arguments.pop(key) for key in _OPTIONS}
        keys = {key: value for key, value in given.items() if value is not None and value is not False}
        if columns := keys.pop("column", None):
            keys["column"] = _by_role(columns)
        command(**arguments, source=keys)

    own = [p for p in inspect.signature(command, eval_str=True).parameters.values() if p.name != "source"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own] + [_parameter(key) for key in _OPTIONS]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _parameter(key: str) -> inspect.Parameter:
    kind, metavar, text = _OPTIONS[key]
    option = typer.Option(f"--{key.replace('_', '-')}", metavar=metavar, help=text, show_default=False)
    annotation, default = (Annotated[bool, option], False) if kind is bool else (Annotated[kind | None, option], None)
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _by_role(assignments: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for assignment in assignments:
        role, _, expression = (part.strip() for part in assignment.partition("="))
        if not expression:
            raise BadInput(f"--column {assignment}: write ROLE=EXPRESSION, as in --column reward=profit.")
        if role in columns:
            raise BadInput(f"--column {role} is given twice. Give it once, as in --column state=age,grade.")
        columns[role] = expression
    return columns
