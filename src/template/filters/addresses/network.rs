//! An address with its prefix, as `netaddr` reads and writes it.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::value::{Data, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Network {
    pub address: u128,
    pub prefix: u32,
    /// 32 or 128.
    pub width: u32,
}

impl Network {
    fn new(address: u128, prefix: Option<u32>, width: u32) -> Option<Self> {
        let prefix = prefix.unwrap_or(width);
        (prefix <= width && address.unbounded_shr(width) == 0).then_some(Self { address, prefix, width })
    }

    fn from_number(address: u128, prefix: Option<u32>) -> Option<Self> {
        Self::new(address, prefix, 32).or_else(|| Self::new(address, prefix, 128))
    }

    /// An address, alone or with a prefix, a netmask or a hostmask.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, suffix) = text.split_once('/').map_or((text, None), |(address, suffix)| (address, Some(suffix)));
        let (address, width) = match address.parse().ok()? {
            IpAddr::V4(address) => (address.to_bits().into(), 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        let Some(suffix) = suffix else { return Self::new(address, None, width) };
        let from_mask = || {
            let mask =
                Self::parse(Some(suffix).filter(|mask| !mask.contains('/'))?).filter(|mask| mask.width == width)?;
            mask.as_mask()
        };
        Self::new(address, Some(suffix.trim().parse().ok().or_else(from_mask)?), width)
    }

    /// Like [`Self::parse`], but an address may be one number too. Also says whether it came with a prefix.
    pub fn read(value: &Value, version: Option<u8>) -> Option<(Self, bool)> {
        let text = Some(value.text()).filter(|_| matches!(value.data, Data::Str(_) | Data::Int(1..)))?;
        let network = Self::parse(&text).or_else(|| match text.split_once('/') {
            Some((address, prefix)) => Self::from_number(address.parse().ok()?, Some(prefix.parse().ok()?)),
            None if version == Some(6) => Self::new(text.parse().ok()?, None, 128),
            None => Self::from_number(text.parse().ok()?, None),
        })?;
        Some((network, text.contains('/')))
    }

    /// The prefix that this address stands for, if it is a netmask or a hostmask.
    pub fn as_mask(self) -> Option<u32> {
        let ones = self.address.count_ones();
        let is_netmask = self.address == self.with_prefix(ones).netmask();
        is_netmask.then_some(ones).or((self.address.trailing_ones() == ones).then_some(self.width - ones))
    }

    pub fn version(self) -> u8 {
        if self.width == 32 { 4 } else { 6 }
    }

    pub fn with_prefix(self, prefix: u32) -> Self {
        Self { prefix, ..self }
    }

    pub fn at(self, address: u128) -> Self {
        Self { address, ..self }
    }

    pub fn host_bits(self) -> u32 {
        self.width - self.prefix
    }

    pub fn hostmask(self) -> u128 {
        !u128::MAX.unbounded_shl(self.host_bits())
    }

    pub fn netmask(self) -> u128 {
        self.with_prefix(0).hostmask() ^ self.hostmask()
    }

    pub fn first(self) -> u128 {
        self.address & !self.hostmask()
    }

    pub fn last(self) -> u128 {
        self.address | self.hostmask()
    }

    pub fn subnet(self) -> Self {
        self.at(self.first())
    }

    /// Whether the address is that of the network itself, which a lone address is not.
    pub fn is_bare(self) -> bool {
        self.host_bits() > 0 && self.address == self.first()
    }

    pub fn broadcast(self) -> Option<u128> {
        (self.host_bits() > 1).then(|| self.last())
    }

    /// The first and last address that a host can have.
    pub fn usable(self) -> Option<(u128, u128)> {
        let reserved = u128::from(self.host_bits() > 1);
        (self.host_bits() > 0).then(|| (self.first() + reserved, self.last() - reserved))
    }

    pub fn usable_after(self, offset: i64) -> Option<u128> {
        let (first, last) = self.usable()?;
        self.address.checked_add_signed(offset.into()).filter(|address| (first..=last).contains(address))
    }

    /// Counts from the end if `index` is negative.
    pub fn nth(self, index: i128) -> Option<u128> {
        let address =
            if index < 0 { self.last().checked_add_signed(index + 1) } else { self.first().checked_add_signed(index) };
        address.filter(|address| (self.first()..=self.last()).contains(address))
    }

    pub fn contains(self, other: Self) -> bool {
        self.width == other.width && self.first() <= other.first() && other.last() <= self.last()
    }

    /// Whether the address lies in any of these networks.
    pub fn lies_in(self, networks: &str) -> bool {
        networks
            .split_whitespace()
            .filter_map(Self::parse)
            .any(|network| network.contains(self.with_prefix(self.width)))
    }

    /// Another address of the same version, as text.
    pub fn spell(self, address: u128) -> String {
        let short = Ipv4Addr::from_bits(address as u32);
        match address >> 16 {
            _ if self.width == 32 => short.to_string(),
            1..=0xffff => format!("::{short}"),
            _ => Ipv6Addr::from_bits(address).to_string(),
        }
    }

    pub fn ip(self) -> String {
        self.spell(self.address)
    }
}

impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.ip(), self.prefix)
    }
}

impl From<Network> for Value {
    fn from(network: Network) -> Self {
        network.to_string().into()
    }
}
