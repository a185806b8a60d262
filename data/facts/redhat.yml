.family: &family {os_family: RedHat, pkg_mgr: dnf, service_mgr: systemd, python: {version: {major: 3}}}
.yum: &yum {os_family: RedHat, pkg_mgr: yum, service_mgr: systemd}
.rhel: &rhel {<<: *family, distribution: RedHat, distribution_file_variety: RedHat}
.rocky: &rocky {<<: *family, distribution: Rocky, distribution_file_variety: RedHat}
.alma: &alma {<<: *family, distribution: AlmaLinux, distribution_file_variety: RedHat}
.stream: &stream {<<: *family, distribution: CentOS, distribution_release: Stream}
.fedora: &fedora {<<: *family, distribution: Fedora, distribution_release: "", pkg_mgr: dnf5}

rhel-7:
  {<<: *yum, distribution_major_version: "7", distribution_version: "7.*", distribution_release: Maipo, distribution: RedHat}
rhel-8:
  {<<: *rhel, distribution_major_version: "8", distribution_version: "8.*", distribution_release: Ootpa}
rhel-9:
  {<<: *rhel, distribution_major_version: "9", distribution_version: "9.*", distribution_release: Plow}
rhel-10:
  {<<: *rhel, distribution_major_version: "10", distribution_version: "10.*", distribution_release: Coughlan}
rocky-8:
  {<<: *rocky, distribution_major_version: "8", distribution_version: "8.*", distribution_release: Green Obsidian}
rocky-9:
  {<<: *rocky, distribution_major_version: "9", distribution_version: "9.*", distribution_release: Blue Onyx}
rocky-10:
  {<<: *rocky, distribution_major_version: "10", distribution_version: "10.*", distribution_release: Red Quartz}
alma-8:
  {<<: *alma, distribution_major_version: "8", distribution_version: "8.*"}
alma-9:
  {<<: *alma, distribution_major_version: "9", distribution_version: "9.*"}
alma-10:
  {<<: *alma, distribution_major_version: "10", distribution_version: "10.*"}
centos-7:
  {<<: *yum, distribution_major_version: "7", distribution_version: "7.*", distribution_release: Core, distribution: CentOS}
centos-stream-8:
  {<<: *stream, distribution_major_version: "8", distribution_version: "8"}
centos-stream-9:
  {<<: *stream, distribution_major_version: "9", distribution_version: "9"}
centos-stream-10:
  {<<: *stream, distribution_major_version: "10", distribution_version: "10"}
fedora-40:
  {<<: *fedora, distribution_major_version: "40", distribution_version: "40", pkg_mgr: dnf}
fedora-41:
  {<<: *fedora, distribution_major_version: "41", distribution_version: "41"}
fedora-42:
  {<<: *fedora, distribution_major_version: "42", distribution_version: "42"}
fedora-43:
  {<<: *fedora, distribution_major_version: "43", distribution_version: "43"}
fedora-44:
  {<<: *fedora, distribution_major_version: "44", distribution_version: "44"}
amazon-2:
  {<<: *yum, distribution_major_version: "2", distribution_version: "2", distribution: Amazon}
amazon-2023:
  {<<: *family, distribution_major_version: "2023", distribution_version: "2023", distribution: Amazon}
