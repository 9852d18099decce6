import os
import subprocess
import sys

import pytest
from helpers.programs import ascendsim, run

from ascendsim.cli.main import main
from ascendsim.machine.chips import CHIPS
from ascendsim.support.options import OptionError, Options


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").touch()
    (tmp_path / "notes.txt").touch()
    (tmp_path / "run.sh").touch(0o755)
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.mark.parametrize("module", ["click", "ascendsim.cli.info"])
def test_ctrl_c_while_the_command_loads_gives_no_traceback(module):
    program = f"""
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, given: event == "exec" and is_loading() and signal.raise_signal(signal.SIGINT))
is_loading = lambda: {module!r} in sys.modules
runpy.run_module("ascendsim", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", program, "info"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.strip()) == (130, "ascendsim: stopped by SIGINT")


@pytest.mark.parametrize("name", ["", "run", "new", "env", "info", "api", "explain", "doctor"])
def test_each_help_has_an_example(command, name):
    status, text = command(f"{name} --help")
    assert status == 0 and f"ascendsim {name}" in text.partition("Example")[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run", "name a TARGET"),
        ("run b.py", "b.py does not exist"),
        ("run sh", "put it after --"),
        ("run notes.txt", "not a Python script"),
        ("run a.py 3", "arguments after --"),
        ("run --soc Ascend910B9 a.py", "unknown SoC 'Ascend910B9'"),
        ("run --devices 0 a.py", "devices must be from 1"),
        ("run -n 257 a.py", "processes must be from 1 to 256"),
        ("run --seed x a.py", "not a valid integer"),
        ("run --cflags=-DX a.py", "--cflags applies only"),
        ("run --report a.py a.py", "must be a .json, .html or .sarif file"),
        ("run --report no/r.json a.py", "folder is missing"),
        ("run --trace missing/t.json a.py", "can't write the trace"),
        ("run --trace a.py a.py", "must be a .json file"),
        ("run --trace t.json --report t.json a.py", "can't both be"),
        ("run a.py --count 3", "own arguments go after --"),
        ("run run.sh", "run -- bash run.sh"),
        ("info Ascend1", "unknown SoC"),
        ("explain rase", "did you mean race?"),
        ("fly", "No such command"),
    ],
)
def test_a_usage_error_names_its_cause(command, line, cause):
    status, text = command(line)
    assert status == 2 and cause in text and "ASCENDSIM_JOB" not in os.environ


def test_cc_has_the_drivers_help():
    assert "Example: " in ascendsim("cc", "--help").out


def test_info(command):
    assert set(CHIPS) <= set(command("info")[1].split())
    assert "UB 256 KiB" in " ".join(command("info Ascend950PR_9599")[1].split())


def test_api(command):
    assert {"aclrtMalloc", "DataCopy"} <= set(command("api")[1].split())
    status, text = command("api AscendC::Exp")
    assert status == 0 and "dav-2201: " in text and "float" in text
    status, text = command("api aclrtMaloc")
    assert status == 1 and "not supported" in text and "aclrtMalloc" in text


@pytest.mark.parametrize("name", ["asc.exp", "acl.rt.malloc", "asc.adv.Matmul", "TQue::EnQue", "Matmul", "asc_shfl"])
def test_api_knows_each_kind_of_name(command, name):
    assert command(f"api {name}")[0] == 0
    assert command(f"api {name}_x")[0] == 1


def test_doctor_tells_the_optional_from_the_broken(command, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, text = command("doctor")
    assert status == 0 and "install g++" in text
    assert "libgtest-dev" not in text  # with no compiler, it can't tell
    monkeypatch.setenv("ASCENDSIM_DEVICES", "many")
    status, text = command("doctor")
    assert status == 1 and "ASCENDSIM_DEVICES must be a whole number" in text


def test_options_survive_the_environment(tmp_path):
    options = Options("Ascend910B4", 2, 3, "-DX='a b'", tmp_path / "r.json", seed=0, check=False, gdb=True)
    assert Options.from_environment(options.to_environment()) == options
    assert Options.from_environment(Options().to_environment()) == Options() == Options.from_environment({})
    with pytest.raises(OptionError, match="ASCENDSIM_NO_CHECK must be 1 or 0"):
        Options.from_environment({"ASCENDSIM_NO_CHECK": "maybe"})


def test_flags_beat_variables_and_the_status_is_the_programs():
    script = "import acl, sys; print(acl.get_soc_name(), acl.rt.get_device_count()[0], sys.argv[1:]); sys.exit(5)"
    variables = {"ASCENDSIM_SOC": "Ascend910B4", "ASCENDSIM_DEVICES": 3}
    outcome = run("--devices", 2, "--", sys.executable, "-c", script, "--", "-n", env=variables)
    assert (outcome.status, outcome.out, outcome.findings) == (5, "Ascend910B4 2 ['--', '-n']\n", [])


def test_a_build_error_is_status_2_with_the_users_line_and_a_report(tmp_path):
    (tmp_path / "broken.c").write_text("\nint main(void) { return missing; }\n")
    outcome = run(tmp_path / "broken.c")
    assert (outcome.status, outcome.findings) == (2, []) and "broken.c:2:" in outcome.err, outcome
    assert [path.name for path in tmp_path.iterdir()] == ["broken.c"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("int helper() { return 0; }", "no source defines main"),
        ('#include "ge/ge_api.h"', "does not provide ge/ge_api.h"),
        ("int f(); int main() { f(); }", "`f'"),
    ],
)
def test_a_build_error_is_short(tmp_path, text, said):
    (tmp_path / "a.c").write_text(text)
    outcome = run(tmp_path / "a.c")
    assert outcome.status == 2 and said in outcome.err and outcome.err.count("\n") < 8, outcome


@pytest.mark.parametrize(("language", "overriding", "word"), [("zh_CN.UTF-8", "", "正确写法"), ("zh_CN", "C", "Right")])
def test_explain_speaks_the_locales_language(command, monkeypatch, language, overriding, word):
    for name, value in {"LANGUAGE": "", "LC_MESSAGES": "", "LANG": language, "LC_ALL": overriding}.items():
        monkeypatch.setenv(name, value)
    assert word in command("explain race")[1]


def test_only_a_terminal_is_told_of_a_build(monkeypatch, capsys):
    monkeypatch.setattr("os.get_terminal_size", lambda _: os.terminal_size((80, 24)))
    for is_terminal, shown in [(False, ""), (True, "\x1b[Kbuilding...\r\x1b[K\r")]:
        monkeypatch.setattr("os.isatty", lambda _, answer=is_terminal: answer)
        assert main(["env"]) == 0
        assert capsys.readouterr().err == shown
