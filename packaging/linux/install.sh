#!/bin/sh
# Installs this bundle for you alone, with a menu entry and file associations.
# With --uninstall it removes all of that. Your work and your models are never touched.
set -eu

here=$(cd "$(dirname "$0")" && pwd -P)
data=${XDG_DATA_HOME:-$HOME/.local/share}
program=$HOME/.local/lib/caesura
link=$HOME/.local/bin/caesura
entry=$data/applications/caesura.desktop
types=$data/mime/packages/caesura.xml
icon=$data/icons/hicolor/scalable/apps/caesura.svg

tell_the_desktop() {
    update-mime-database "$data/mime" >/dev/null 2>&1 || true
    update-desktop-database "$data/applications" >/dev/null 2>&1 || true
    touch -c "$data/icons/hicolor"
}

refuse_while_running() {
    for running in /proc/[0-9]*/exe; do
        if [ "$running" -ef "$program/caesura" ]; then
            echo "Caesura is running; close it first." >&2
            exit 1
        fi
    done
}

case ${1-} in
--uninstall)
    refuse_while_running
    [ "$(readlink "$link")" != "$program/caesura" ] || rm "$link"
    rm -rf "$program" "$entry" "$types" "$icon"
    tell_the_desktop
    echo "Caesura is removed. Your work stays in $data/caesura."
    ;;
"")
    refuse_while_running
    for file in "$program" "$link" "$entry" "$types" "$icon"; do
        mkdir -p "$(dirname "$file")"
    done
    # An earlier release goes only once the copy is whole.
    rm -rf "$program.new"
    cp -RP "$here" "$program.new"
    rm -rf "$program"
    mv "$program.new" "$program"
    cp "$program/desktop/caesura.xml" "$types"
    cp "$program/desktop/caesura.svg" "$icon"
    quoted=$(printf %s "$program/caesura" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { cat "$program/desktop/caesura.desktop"; printf 'Exec="%s" %%F\n' "$quoted"; } >"$entry"
    if [ -e "$link" ] && [ "$(readlink "$link")" != "$program/caesura" ]; then
        echo "$link is another installation's, and stays. This one is $program/caesura."
    else
        ln -sf "$program/caesura" "$link"
    fi
    tell_the_desktop
    echo "Caesura is in your applications menu. To remove it: $program/install.sh --uninstall"
    ;;
*)
    echo "Usage: $0 [--uninstall]" >&2
    exit 2
    ;;
esac
