# shellcheck shell=bash
# Sourced by the other scripts: strict mode, $root, a $scratch folder, and copy_tree.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
# Background jobs may be using the folder when an error ends the script.
trap 'wait; rm -rf "$scratch"' EXIT

# Copy the files that git does not ignore, so that a build starts clean.
copy_tree() {
    mkdir -p "$1"
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$1" -xf -
}
