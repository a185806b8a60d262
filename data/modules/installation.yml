# What `--machine fresh` takes a new installation to hold. `*` stands for any text. The lists are model-labelled.

# On every system.
directories: / /boot /dev /etc /home /mnt /proc /run /sys /tmp /usr /usr/local /usr/local/bin /var /var/lib /var/log /var/tmp
files: /etc/group /etc/hosts /etc/passwd

# On some systems, each with anything under it. Every other path is absent.
shipped: >-
  /.dockerenv /bin /boot /dev /home /lib* /lost+found /media /ostree /proc /root /run /sbin /snap /swap* /sys /sysroot
  /usr/bin /usr/include /usr/lib* /usr/sbin /usr/share /usr/src /usr/local/etc/* /usr/local/lib*/python* /usr/local/share/*
  /var/adm /var/backups /var/cache /var/db /var/empty /var/lock /var/mail /var/run /var/spool /var/snap
  /var/lib/NetworkManager /var/lib/alternatives /var/lib/apt /var/lib/chrony /var/lib/cloud /var/lib/dbus /var/lib/dhc*
  /var/lib/dnf /var/lib/dpkg /var/lib/logrotate /var/lib/misc /var/lib/pacman /var/lib/rpm /var/lib/selinux /var/lib/snapd
  /var/lib/systemd /var/lib/yum /var/log/*.log /var/log/apt /var/log/audit /var/log/btmp /var/log/cron
  /var/log/dmesg /var/log/journal /var/log/lastlog /var/log/messages /var/log/secure /var/log/syslog /var/log/wtmp
  /etc/*-release /etc/*_version /etc/*.d /etc/NetworkManager /etc/X11 /etc/adduser.conf /etc/aliases /etc/alternatives
  /etc/anacrontab /etc/apk /etc/apparmor /etc/apt /etc/at.* /etc/audit /etc/authselect /etc/bash* /etc/ca-certificates*
  /etc/chrony* /etc/cloud /etc/cron* /etc/crypt* /etc/dbus-1 /etc/debconf.conf /etc/default /etc/dhc* /etc/dnf /etc/dpkg
  /etc/dracut.conf /etc/environment /etc/firewalld /etc/fstab /etc/fuse.conf /etc/gai.conf /etc/group* /etc/grub* /etc/gshadow*
  /etc/host* /etc/init* /etc/inputrc /etc/iproute2 /etc/iscsi /etc/issue* /etc/kdump* /etc/kernel /etc/krb5.conf /etc/ld.so*
  /etc/ldap /etc/local* /etc/login.defs /etc/logrotate.conf /etc/lvm /etc/machine-id /etc/mdadm* /etc/mime.types /etc/modules
  /etc/motd /etc/mtab /etc/multipath* /etc/nanorc /etc/needrestart /etc/net* /etc/nftables* /etc/nsswitch.conf /etc/ntp*
  /etc/openldap /etc/opt /etc/pacman.conf /etc/pam.conf /etc/passwd* /etc/perl /etc/pki /etc/polkit-1 /etc/postfix /etc/profile
  /etc/protocols /etc/python* /etc/rc* /etc/resolv* /etc/rhsm /etc/rpm /etc/rsyslog.conf /etc/secur* /etc/selinux /etc/services
  /etc/shadow* /etc/shells /etc/skel /etc/ssh /etc/ssl /etc/sssd /etc/sub* /etc/sudo* /etc/sysconfig /etc/sysctl.conf
  /etc/systemd/*.conf /etc/systemd/network /etc/systemd/user /etc/systemd/system/*.wants /etc/systemd/system/*.target
  /etc/systemd/system/dbus* /etc/systemd/system/ssh* /etc/systemd/system/syslog* /etc/timezone /etc/tuned /etc/udev /etc/ufw
  /etc/vconsole.conf /etc/vim* /etc/wgetrc /etc/xdg /etc/yum* /etc/zypp

# On some systems, and empty there but for what is listed above.
empty: >-
  /etc/systemd /etc/systemd/system /opt /srv /usr/local/etc /usr/local/include /usr/local/lib /usr/local/lib64
  /usr/local/sbin /usr/local/share /usr/local/src /var/local /var/opt

# Where installing a package, starting a service or adding a user may create files.
system: /etc /home /opt /srv /usr /var

# On some systems. Every other package, user and group is absent.
packages: >-
  *-utils *-tools *-common *-libs NetworkManager* acl apparmor* apt* at audit* bash* bc bind9-* btrfs* bzip2 ca-certificates
  chrony cloud-* coreutils cron* cryptsetup* curl dbus* debconf* diffutils dirmngr dmidecode dnf* dnsutils dpkg* e2fsprogs ethtool
  file findutils firewalld gawk git glibc* gnupg* gpg* grep grub* gzip hostname htop iproute* ipset iptables* iputils* irqbalance
  jq kernel* kmod less lib* linux-* locales logrotate lsb-release lsof lvm2 man* mdadm nano netcat* nftables ntp* numactl open-iscsi
  openssh* openssl* pam* parted passwd patch pciutils perl* policycoreutils* polkit* postfix procps* psmisc python* rpm* rsync
  rsyslog screen sed selinux* snapd ssh sssd* strace sudo sysstat systemd* tar tcpdump telnet tmux tuned tzdata udev ufw
  unattended-upgrades unzip util-linux* vim* wget which xfsprogs xz* yum* zip zlib* zstd zypper*
accounts: >-
  _* adm admin almalinux alpine ansible arch audio azureuser backup bin cdrom centos chrony cloud-user core crontab daemon dbus
  debian dialout dip disk ec2-user fedora floppy ftp games halt input irc kmem kvm landscape list lock lp lxd mail man messagebus
  netdev news nobody nogroup ntp opc operator pi plugdev polkitd pollinate postfix proxy render rocky root rpc* shadow shutdown src
  ssh* ssl-cert sssd staff sudo sync sys syslog systemd-* tape tcpdump tss tty ubuntu users utmp uucp uuidd vagrant video wheel
  www-data
