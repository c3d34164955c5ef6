# shellcheck shell=sh

# browse FILE OPTION...: opens that one file in Chromium, which is to reach nothing else.
browse() (
  page=$1
  shift
  [ "$(id -u)" != 0 ] || set -- --no-sandbox "$@"
  export DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled:
  chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
    --disable-component-update --disable-sync --user-data-dir="$PWD/browser" "$@" "file://$PWD/$page" 2>errors
)
