#!/bin/sh
# Builds the operator, its two test programs and its installer.
#   build.sh [--vendor=NAME] [--output=FOLDER] [-DVARIABLE=VALUE ...]
set -eu
project=$(cd "$(dirname "$0")" && pwd)
vendor=cust
output=build_out
for option do
    shift
    case $option in
        --vendor=*) vendor=${option#*=} ;;
        --output=*) output=${option#*=} ;;
        -D*) set -- "$@" "$option" ;;
        *) echo "build.sh: unknown option $option" >&2; exit 2 ;;
    esac
done
case $vendor in
    "" | *[!A-Za-z0-9_-]*) echo "build.sh: a vendor's name has only letters, digits, _ and -" >&2; exit 2 ;;
esac

cmake -S "$project" -B "$output" -DVENDOR="$vendor" "$@"
cmake --build "$output" --parallel 2
cmake --install "$output" --prefix "$output/package"

installer=$output/mesh_reduce_scatter_linux-$(uname -m).run
cp "$project/installer.sh" "$installer"
tar -C "$output/package" -czf - "vendors/$vendor" >> "$installer"
chmod +x "$installer"
echo "Built $installer"
