.family: &family
  {os_family: Debian, distribution_file_variety: Debian, pkg_mgr: apt, service_mgr: systemd, python: {version: {major: 3}}}
.debian: &debian {<<: *family, distribution: Debian}
.ubuntu: &ubuntu {<<: *family, distribution: Ubuntu}

debian-11:
  {<<: *debian, distribution_major_version: "11", distribution_version: "11.*", distribution_release: bullseye}
debian-12:
  {<<: *debian, distribution_major_version: "12", distribution_version: "12.*", distribution_release: bookworm}
debian-13:
  {<<: *debian, distribution_major_version: "13", distribution_version: "13.*", distribution_release: trixie}
ubuntu-20.04:
  {<<: *ubuntu, distribution_major_version: "20", distribution_version: "20.04", distribution_release: focal,
   lsb: {id: Ubuntu, codename: focal, release: "20.04", major_release: "20"}}
ubuntu-22.04:
  {<<: *ubuntu, distribution_major_version: "22", distribution_version: "22.04", distribution_release: jammy,
   lsb: {id: Ubuntu, codename: jammy, release: "22.04", major_release: "22"}}
ubuntu-24.04:
  {<<: *ubuntu, distribution_major_version: "24", distribution_version: "24.04", distribution_release: noble,
   lsb: {id: Ubuntu, codename: noble, release: "24.04", major_release: "24"}}
ubuntu-26.04:
  {<<: *ubuntu, distribution_major_version: "26", distribution_version: "26.04", distribution_release: resolute,
   lsb: {id: Ubuntu, codename: resolute, release: "26.04", major_release: "26"}}
