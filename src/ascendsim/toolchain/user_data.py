"""What must outlive the cache: installed operator packages, and the link behind `ascendsim env --link`."""

import os
import shutil
import tempfile
from pathlib import Path

from ascendsim.support.cache import CacheError

_PRIORITY = "load_priority="


def data_root() -> Path:
    if override := os.environ.get("ASCENDSIM_DATA_DIR"):
        return Path(override).absolute()
    import platformdirs

    return Path(platformdirs.user_data_dir("ascendsim"))


def packages_folder(cache: Path) -> Path:
    """The folder behind ASCEND_OPP_PATH. Packages that an earlier release kept in `cache` are moved into it."""
    import filelock

    folder, earlier = data_root() / "opp", cache / "opp"
    try:
        (folder / "vendors").mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(data_root() / "opp.lock"):
            if earlier.is_dir() and not earlier.is_symlink() and not earlier.samefile(folder):
                _carry_over(earlier, folder)
    except OSError as error:
        # Everything but installing a package works without the folder, as in a container with no home.
        if any(earlier.glob("vendors/*")):
            advice = "set ASCENDSIM_DATA_DIR to a folder of yours"
            raise CacheError(f"can't move the operator packages to {folder}: {error}; {advice}") from None
    return folder


def point_link(link: Path, target: Path) -> None:
    """Make or change a link of our own, in one step."""
    link.parent.mkdir(parents=True, exist_ok=True)
    draft = link.with_name(f"{link.name}.{os.urandom(8).hex()}")
    draft.symlink_to(target)
    draft.replace(link)


def _carry_over(earlier: Path, folder: Path) -> None:
    """It copies first and removes last, so that an interrupted move loses nothing."""
    old_settings, settings = earlier / "vendors" / "config.ini", folder / "vendors" / "config.ini"
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        copy = Path(shutil.copytree(earlier, Path(draft, "opp"), symlinks=True))
        (copy / "vendors" / "config.ini").unlink(missing_ok=True)
        for entry in [*copy.glob("vendors/*"), *(path for path in copy.iterdir() if path.name != "vendors")]:
            target = folder / entry.relative_to(copy)
            if os.path.lexists(target):  # a later install has the name, and this one is kept beside it
                target = Path(tempfile.mkdtemp(prefix="replaced-", dir=folder), entry.name)
            entry.rename(target)
    if names := dict.fromkeys([*_priorities(settings), *_priorities(old_settings)]):
        settings.write_text(f"{_PRIORITY}{','.join(names)}\n")
    shutil.rmtree(earlier)
    earlier.symlink_to(folder)  # built programs may have the old path in them


def _priorities(settings: Path) -> list[str]:
    lines = settings.read_text().split() if settings.exists() else []
    return [name for line in lines if line.startswith(_PRIORITY) for name in line[len(_PRIORITY) :].split(",") if name]
