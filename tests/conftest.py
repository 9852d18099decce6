import pytest
from helpers import engines


@pytest.fixture(scope="session", autouse=True)
def _pytorchs_cache(tmp_path_factory):
    """Importing PyTorch would leave this folder in the system's temporary one."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("pytorch")))
        yield


def pytest_addoption(parser):
    parser.addoption("--both-engines", action="store_true", help="run every marked program with the reference too")


@pytest.hookimpl(wrapper=True, trylast=True)  # innermost, so that output is still captured
def pytest_runtest_call(item):
    engines.compares = engines.HAS_TWO and (item.config.getoption("--both-engines") or engines.is_sampled(item.nodeid))
    engines.found.clear()
    result = yield
    if engines.compares and engines.found:
        with pytest.MonkeyPatch.context() as monkeypatch:
            engines.run_again_as_reference(item.runtest, monkeypatch)
    return result
