#!/bin/sh
# make-root.sh ROOT [MIRROR]: builds a Debian 13 tree with GNOME Shell 48, for check.ts. Needs root, and 1.5 GB.
set -eu
root=${1:?usage: make-root.sh ROOT [MIRROR]}
shift
debootstrap --variant=minbase trixie "$root" "$@"
# No package may start a service.
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -y --no-install-recommends \
  gnome-shell dbus dbus-daemon libgl1-mesa-dri fonts-cantarell fonts-dejavu-core libglib2.0-bin libnotify-bin \
  libatomic1 tmux
