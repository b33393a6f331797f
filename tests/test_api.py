"""The public functions: what `help()` shows is all there is, and its examples run."""

import doctest
import inspect
import pickle
import shutil

import numpy as np
import pytest
from support import CLINICS, CLINICS_TRUTH, DATA

import cnasql
from cnasql import CnaError
from cnasql.publishing import PUBLIC

FUNCTIONS = [name for name in cnasql.__all__ if inspect.isfunction(getattr(cnasql, name))]


@pytest.mark.parametrize("name", [*FUNCTIONS, "Dataset", "Model"])
def test_each_docstring_has_an_example_that_runs(name, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(getattr(cnasql, name).__doc__, {"cnasql": cnasql}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", [*FUNCTIONS, "Dataset"])
def test_a_signature_hides_no_option(name):
    kinds = {parameter.kind for parameter in inspect.signature(getattr(cnasql, name)).parameters.values()}
    assert not kinds & {inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL}


@pytest.mark.parametrize("function", PUBLIC.values(), ids=PUBLIC)
def test_the_defaults_that_a_signature_shows_may_be_passed(function):
    options = function.settings.options()
    defaults = {name: shown.default for name, shown in function.signature.parameters.items() if name in options}
    for name, default in defaults.items():
        assert default is None or options[name].read(default) == options[name].default, name


def test_returned_types_are_exported():
    returned = {function.returns for function in PUBLIC.values()} - {"Table", "Path", "str", "list[str]"}
    assert returned and returned <= set(cnasql.__all__)


def test_functions_pickle_by_name():
    assert pickle.loads(pickle.dumps(cnasql.cna)) is cnasql.cna


def test_a_misspelt_option_gets_the_nearest_name():
    with pytest.raises(CnaError, match="Did you mean ordering"):
        cnasql.cna(CLINICS, orderng="AUDIT < ADOPTED")


def test_numpy_values_are_options_too():
    result = cnasql.cna(CLINICS, np.array(["ADOPTED"]), np.float64(0.85), 0.9, maxstep=np.array([2, 2, 4]))
    assert str(result.best) == CLINICS_TRUTH and result.settings.maxstep == (2, 2, 4)


def test_a_message_spells_an_option_as_its_reader_does(cli, write):
    data = write("A,Y\n1,1\n0,0\n,1\n1,1\n")
    analysis = write('source = "data.csv"\n', "analysis.toml")
    with pytest.raises(CnaError, match='missing="drop"'):
        cnasql.cna(data)
    assert "--missing drop" in cli("run", data, code=2).stderr
    assert 'missing = "drop"' in cli("run", analysis, code=2).stderr
    assert "--con takes" in cli("run", analysis, "--con", "7", code=2).stderr
