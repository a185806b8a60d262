.suse: &suse {os_family: Suse, pkg_mgr: zypper, service_mgr: systemd, python: {version: {major: 3}}}
.alpine: &alpine {os_family: Alpine, distribution: Alpine, pkg_mgr: apk, python: {version: {major: 3}}}

sles-15:
  {<<: *suse, distribution_major_version: "15", distribution_version: "15.*", distribution: SLES}
sles-16:
  {<<: *suse, distribution_major_version: "16", distribution_version: "16.*", distribution: SLES}
opensuse-leap-15:
  {<<: *suse, distribution_major_version: "15", distribution_version: "15.*", distribution: openSUSE Leap}
opensuse-leap-16:
  {<<: *suse, distribution_major_version: "16", distribution_version: "16.*", distribution: openSUSE Leap}
alpine-3:
  {<<: *alpine, distribution_major_version: "3", distribution_version: "3.*"}
arch:
  {os_family: Archlinux, distribution: Archlinux, pkg_mgr: pacman, service_mgr: systemd, python: {version: {major: 3}}}
