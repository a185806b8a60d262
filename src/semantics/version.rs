use std::fmt;
use std::str::FromStr;

/// A release of Ansible up to 2.9, or of ansible-core after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const OLDEST: Self = Self::new(1, 9);
    pub const NEWEST: Self = Self::new(2, 21);

    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Every version that playsim imitates, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        std::iter::once(Self::OLDEST).chain((0..=Self::NEWEST.minor).map(|minor| Self::new(2, minor)))
    }
}

impl Default for Version {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split('.').map(|part| part.parse().ok());
        let version = parts.next().flatten().zip(parts.next().flatten()).map(|(major, minor)| Self::new(major, minor));
        version.filter(|version| Self::all().any(|known| known == *version)).ok_or_else(|| {
            format!(
                "`{text}` is not a version that playsim imitates: give one from {} to {}",
                Self::OLDEST,
                Self::NEWEST
            )
        })
    }
}

/// Something that a range of versions does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour {
    pub first: Version,
    /// The first version that no longer does it.
    pub end: Version,
}

impl Behaviour {
    pub const fn since(major: u8, minor: u8) -> Self {
        Self { first: Version::new(major, minor), end: Version::new(u8::MAX, 0) }
    }

    pub const fn before(major: u8, minor: u8) -> Self {
        Self::since(0, 0).until(major, minor)
    }

    pub const fn until(self, major: u8, minor: u8) -> Self {
        Self { first: self.first, end: Version::new(major, minor) }
    }

    pub fn holds_in(self, version: Version) -> bool {
        (self.first..self.end).contains(&version)
    }
}
