# What every profile has, by the ending of its name. The first is the default.
x86_64: {system: Linux, architecture: x86_64, machine: x86_64, userspace_bits: "64", userspace_architecture: x86_64}
aarch64: {system: Linux, architecture: aarch64, machine: aarch64, userspace_bits: "64"}
