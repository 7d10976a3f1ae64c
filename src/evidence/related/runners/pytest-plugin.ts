export const PLUGIN_NAME = "holdstrue_part";

/**
 * With this plugin a part is the check's own command, with its own operands, so pytest decides what that would collect.
 * The plugin only takes away: other files before they are imported, other tests, coverage, reports and workers.
 */
export const PLUGIN = `import os

import pytest

HERE = os.path.dirname(os.path.abspath(__file__))
FILES_FOR_WORKERS = 20
picks = {}


def pytest_addoption(parser):
    parser.addoption("--holdstrue-pick", action="append", default=[], help="FILE or FILE::TEST")
    parser.addoption("--holdstrue-load-all", action="store_true", help="import the other test files too")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config):
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config):
    option = config.option
    for place, pick in enumerate(option.holdstrue_pick):
        file, _, test = pick.partition(".py::")
        picks.setdefault(os.path.realpath(file + ".py" if test else file), {}).setdefault(test, place)

    values = dict(verbose=1, reportchars="fE", color="no", cov_source=[], looponfail=False, durations=None)
    values.update(xmlpath=None, htmlpath=None, report_log=None, json_report=False, allure_report_dir=None)
    if len(picks) < FILES_FOR_WORKERS and not hasattr(config, "workerinput"):
        values.update(numprocesses=0, dist="no", distload=False, tx=[])
        hide_from_children()
    for name, value in values.items():
        if hasattr(option, name):
            setattr(option, name, value)
    yield


def hide_from_children():
    rest = [folder for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if folder != HERE]
    if any(rest):
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)


def is_beside_picks(path, config):
    if config.option.holdstrue_load_all:
        return None
    path = os.path.realpath(str(path))
    is_on_the_way = path in picks or any(file.startswith(path + os.sep) for file in picks)
    return None if is_on_the_way or os.path.basename(path) == "__init__.py" else True


if int(pytest.__version__.split(".")[0]) >= 7:

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(collection_path, config):
        return is_beside_picks(collection_path, config)

else:

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(path, config):
        return is_beside_picks(path, config)


def place_of(item):
    tests = picks.get(os.path.realpath(str(getattr(item, "path", None) or item.fspath)), {})
    names = item.nodeid.partition("::")[2].partition("[")[0].split("::")
    around = ["::".join(names[:length]) for length in range(len(names) + 1)]
    return min((tests[name] for name in around if name in tests), default=None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    places = {id(item): place_of(item) for item in items}
    items[:] = sorted((item for item in items if places[id(item)] is not None), key=lambda item: places[id(item)])
`;
