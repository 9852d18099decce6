"""Another install of ascendsim to compare with."""

import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).parents[1]


class NoSuchInstall(Exception):
    pass


def python_of(other: str) -> Path:
    """The Python of a virtual environment, of a checkout that has a `.venv`, or of a git revision."""
    for python in (Path(other, "bin/python"), Path(other, ".venv/bin/python")):
        if python.exists():
            return python.absolute()
    command = ["git", "rev-parse", "--verify", "--quiet", f"{other}^{{commit}}"]
    found = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=False)
    if found.returncode:
        raise NoSuchInstall(f"{other} is not a virtual environment, a checkout with a .venv, or a git revision")
    return _install(found.stdout.strip())


def _install(commit: str) -> Path:
    """Installs the commit under build/, once."""
    folder = _ROOT / "build" / "benchmarks" / commit
    python, done = folder / ".venv/bin/python", folder / "installed"
    if not done.exists():
        print(f"Installing {commit[:7]} to compare with. Later runs reuse it.", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=_ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        subprocess.run([sys.executable, "-m", "venv", folder / ".venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", folder], check=True)
        done.touch()
    return python
