#!/bin/sh
# Installs an operator package, of format 1: this script, then a gzipped tar of vendors/NAME.
set -eu
usage() {
    echo "usage: $0 --install [--install-path=CANN_FOLDER]" >&2
    echo "With no path it installs into ASCEND_CUSTOM_OPP_PATH, else ASCEND_OPP_PATH." >&2
    exit 2
}
opp=${ASCEND_CUSTOM_OPP_PATH:-${ASCEND_OPP_PATH:-}}
opp=${opp%%:*}
wanted=
for option do
    case $option in
        --install) wanted=yes ;;
        --install-path=?*) opp=${option#*=}/opp ;;
        *) usage ;;
    esac
done
[ -n "$wanted" ] && [ -n "$opp" ] || usage

first_line=$(awk '/^# The archive follows/ { print NR + 1; exit }' "$0")
tail -n "+$first_line" "$0" | gzip -t || { echo "$0 is damaged: nothing was installed" >&2; exit 1; }
mkdir -p "$opp"
tail -n "+$first_line" "$0" | tar -C "$opp" -xzf -
echo "Installed into $opp/vendors"
exit 0
# The archive follows.
