import sys

from helpers.programs import ascendsim, finish, run, start


def test_a_new_project_runs_and_passes_its_own_test(tmp_path):
    folder = tmp_path / "我的 ScaledAdd"
    assert ascendsim("new", folder).status == 0
    assert {path.name for path in folder.iterdir()} == {
        "CMakeLists.txt",
        "main.cpp",
        "scaled_add.asc",
        "test_scaled_add.py",
    }
    outcome = run(folder)
    assert (outcome.out.split()[-3:], outcome.findings) == (["2.5", "5", "7.5"], []), outcome
    tested = finish(start([sys.executable, "-m", "pytest", "-q", folder], cwd=tmp_path))
    assert tested.status == 0 and "2 passed" in tested.out, tested


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "main.cpp").write_text("mine")
    outcome = ascendsim("new", tmp_path)
    assert outcome.status == 2 and "not an empty folder" in outcome.err
    assert (tmp_path / "main.cpp").read_text() == "mine"


def test_a_new_operator_passes_its_cases(tmp_path):
    name = "MyScale_2d"
    assert ascendsim("new", "--operator", name, cwd=tmp_path).status == 0
    outcome = ascendsim("op", "test", name, cwd=tmp_path)
    assert outcome.status == 0 and "3/3" in outcome.out, outcome
