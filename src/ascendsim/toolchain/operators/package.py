"""The installer of a RUN package: a shell script with a compressed archive after its last line."""

import hashlib
import io
import platform
import re
import tarfile
from collections.abc import Sequence
from pathlib import Path

from ascendsim.support.build_format import BUILD_FORMAT
from ascendsim.support.compilers import BuildError

_SCRIPT = r"""#!/bin/sh
# An operator package for ascendsim, format @VERSION@.
set -eu
fail() { echo "$0: $1" >&2; exit 1; }
vendor=@VENDOR@ root= say=echo
for word in "$@"; do
    case $word in
        --install-path=/*) root=${word#*=} ;;
        --install-path*) fail "--install-path=PATH needs an absolute path" ;;
        --quiet) say=: ;;
        --help | -h) echo "usage: $0 [--quiet] [--install-path=PATH]"; exit 0 ;;
        *) fail "unknown option $word" ;;
    esac
done
chosen=$root
root=${root:-${ASCEND_OPP_PATH:-}}
[ -n "$root" ] || fail 'ASCEND_OPP_PATH is not set: run eval "$(ascendsim env)", or give --install-path'
payload() { tail -n +@FIRST_LINE@ "$0"; }
[ "$(payload | sha256sum | cut -d' ' -f1)" = @DIGEST@ ] || fail "this package is cut short or damaged"

mkdir -p "$root/vendors"
target=$root/vendors/$vendor
draft=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$draft"' EXIT
mkdir -p "$draft/new/bin"
payload | tar -xzf - -C "$draft/new" --no-same-owner
cat > "$draft/new/bin/set_env.bash" <<END
export ASCEND_CUSTOM_OPP_PATH="$target\${ASCEND_CUSTOM_OPP_PATH:+:\$ASCEND_CUSTOM_OPP_PATH}"
export LD_LIBRARY_PATH="$target/op_api/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
END
[ ! -e "$target" ] || mv "$target" "$draft/old"
mv "$draft/new" "$target"
others=$(sed -n 's/^load_priority=//p' "$root/vendors/config.ini" 2>/dev/null | tr , '\n' | grep -Fvx "$vendor" || :)
echo "load_priority=$(echo $vendor $others | tr ' ' ,)" > "$root/vendors/config.ini"
[ -z "$chosen" ] || $say "To use it: source $target/bin/set_env.bash"
$say "Installed $target"
$say SUCCESS
exit 0
"""


def installer_name() -> str:
    try:
        system = platform.freedesktop_os_release()["ID"]
    except OSError:
        system = "linux"
    return f"custom_opp_{system}_{platform.machine()}.run"


def write_installer(vendor: str, files: Sequence[tuple[str, Path]], output: Path) -> None:
    """`files` pairs a folder within the package with what goes into it."""
    if not re.fullmatch(r"\w[\w.+-]*", vendor, re.ASCII):
        raise BuildError(f"the package's name {vendor!r} must be letters, digits and _ . + -")
    payload = io.BytesIO()
    with tarfile.open(fileobj=payload, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for folder, path in files:
            archive.add(path, f"{folder}/{path.name}")
        text, entry = f"ascendsim_package_format={BUILD_FORMAT}\n".encode(), tarfile.TarInfo("version.info")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    values = {
        "VERSION": BUILD_FORMAT,
        "VENDOR": vendor,
        "FIRST_LINE": _SCRIPT.count("\n") + 1,
        "DIGEST": hashlib.sha256(payload.getvalue()).hexdigest(),
    }
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(re.sub(r"@(\w+)@", lambda name: str(values[name[1]]), _SCRIPT).encode() + payload.getvalue())
    output.chmod(0o755)
