#!/bin/sh
# The postinst, prerm and postrm of both packages. None of them enables a service, and none deletes
# a user or anything in /var/lib: a lab's results can't be made again.
set -e

unit=$DPKG_MAINTSCRIPT_PACKAGE.service

under_systemd() { [ -z "$DPKG_ROOT" ] && [ -d /run/systemd/system ]; }

case $DPKG_MAINTSCRIPT_NAME:$1 in
  postinst:configure)
    systemd-sysusers ${DPKG_ROOT:+--root="$DPKG_ROOT"} "$DPKG_MAINTSCRIPT_PACKAGE.conf"
    if under_systemd; then
      systemctl daemon-reload || true
      # This passes over a service that is neither enabled nor running.
      deb-systemd-invoke restart "$unit" || true
    fi
    ;;
  prerm:remove)
    if under_systemd; then deb-systemd-invoke stop "$unit" || true; fi
    ;;
  postrm:remove)
    if under_systemd; then systemctl daemon-reload || true; fi
    ;;
  postrm:purge)
    # A whole unit there is not the package's.
    units=$DPKG_ROOT/etc/systemd/system
    [ -e "$units/$unit" ] || rm -f "$units/multi-user.target.wants/$unit" "$units/$unit.d/join.conf"
    ;;
esac
