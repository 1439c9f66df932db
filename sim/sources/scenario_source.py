"""Opening a scenario's `[source]`."""

from typing import Any

from learners.errors import BadKey, under
from learners.keys import configure
from sim.journal.log import Log
from sim.scenario.library import PYTHON, Library, UntrustedCode
from sim.scenario.scenario import Scenario
from sim.sources.options import SourceOptions
from sim.sources.recording import Source


def source_of(scenario: Scenario) -> Source | None:
    if scenario.settings.source is None:
        return None
    for key in scenario.sweep:
        if key.split(".")[0] == "source":
            raise BadKey(f"sweep.{key}", "a source is read once for all points. Make a run for each.")
    keys, library = dict(scenario.settings.source), scenario.library
    with under("" if scenario.name == "replay" else "source"):
        if "path" not in keys:
            raise BadKey("path", "this key is missing. Set it to the data file, or to a run's folder.")
        data = _data(keys.pop("path"), library)
        if keys.get("behaviour") not in (None, "uniform", "estimate"):
            keys["behaviour"] = str(library.path(str(keys["behaviour"]), "behaviour"))
        options = configure(SourceOptions, keys, shared=["path"])
    first = scenario.at(0).settings
    own = {first.gamma_of(name) for name in first.learners} - {None}
    gamma = first.gamma if first.gamma is not None or len(own) != 1 else own.pop()
    if isinstance(data, Source):
        for key in keys:
            raise BadKey(key, "this source has been read already. Give its options to `load`.")
        return data
    if isinstance(data, Log):
        from sim.sources.run_folder import run_source

        return run_source(data, options, gamma)
    from sim.sources.opening import open_source

    return open_source(data, options, gamma)


def _data(path: Any, library: Library) -> Any:
    if isinstance(path, list):
        return [_data(each, library) for each in path]
    if not isinstance(path, str):
        raise BadKey("path", f"{path} will not do. Set it to a file's name, or a list of them.")
    if path.startswith(PYTHON):
        return library.kept(path)
    if library.copies is not None:
        raise UntrustedCode(f'this run replayed "{path}", which is outside its folder. Give that with --source.')
    return path if library.base.samefile(".") else str(library.locate(path))
