# The builtin modules that playsim knows. Any other returns an unknown result.
#
# returns:    what every successful call has. `text`, `words` (text that is not empty), `number`, `flag`, `list` and `map`
#             stand for unknown values of that kind. A map may have more keys than are listed.
# check_mode: whether it runs under --check, where arguments.tsv does not say
# backends:   the modules of arguments.tsv that may get its arguments, if not itself
# keeps:      the arguments that it does not hand to a backend
# varies:     it may also return `results`, or the state of a job

.output: &output {changed: true, rc: 0, stdout: text, stdout_lines: list, stderr: text, stderr_lines: list}
.package: &package {check_mode: true, varies: true, keeps: [use_backend]}

apt: {}
apt_key: {}
apt_repository: {}
assemble: {}
async_status: {varies: true}
blockinfile: {}
command: {returns: *output}
copy: {check_mode: true}
cron: {}
deb822_repository: {}
debconf: {}
dnf: {<<: *package, backends: [dnf, dnf5]}
dnf5: *package
dpkg_selections: {}
expect: {}
fetch: {check_mode: false}
file: {}
find: {returns: {changed: false, files: list, matched: number, examined: number}}
get_url: {}
getent: {returns: {changed: false}}
git: {}
group: {}
hostname: {}
iptables: {}
known_hosts: {}
lineinfile: {}
mount_facts: {returns: {changed: false}}
package: *package
package_facts: {returns: {changed: false, ansible_facts: {packages: map}}}
pause: {check_mode: true, returns: {changed: false, user_input: text}}
ping: {returns: {changed: false, ping: text}}
pip: {}
raw: {check_mode: false, returns: {rc: 0, stdout: text, stdout_lines: list}}
reboot: {check_mode: true, returns: {changed: true, rebooted: true, elapsed: number}}
replace: {}
rpm_key: {}
script: {returns: *output}
service: {check_mode: true, backends: [systemd, sysvinit, service], keeps: [use, pattern, runlevel, sleep, arguments, args]}
service_facts: {returns: {changed: false, ansible_facts: {services: map}}}
shell: {returns: *output, backends: [command]}
slurp: {returns: {changed: false, content: text, source: words}}
stat: {returns: {changed: false, stat: {exists: flag}}}
subversion: {}
systemd: {}
systemd_service: {}
sysvinit: {}
tempfile: {returns: {changed: true, path: words}}
template: {check_mode: true}
unarchive: {}
uri: {returns: {status: number}}
user: {}
wait_for: {returns: {changed: false, elapsed: number}}
wait_for_connection: {check_mode: false, returns: {changed: false, elapsed: number}}
yum: {<<: *package, backends: [yum, dnf, dnf5]}
yum_repository: {}
