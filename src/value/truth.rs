use std::sync::Arc;

use super::{Kind, Unknown, Value};

/// Kleene's three truth values.
#[derive(Clone, Debug)]
pub enum Truth {
    True,
    False,
    Unknown(Arc<Unknown>),
}

impl From<bool> for Truth {
    fn from(flag: bool) -> Self {
        if flag { Self::True } else { Self::False }
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::True => true.into(),
            Truth::False => false.into(),
            Truth::Unknown(unknown) if unknown.kind == Kind::Bool && unknown.exists => unknown.into(),
            Truth::Unknown(unknown) => unknown.negation().negation().into(),
        }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::False => Self::True,
            Self::Unknown(unknown) => Self::Unknown(Arc::new(unknown.negation())),
        }
    }
}

impl Truth {
    pub fn is_true(&self) -> bool {
        matches!(self, Self::True)
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Self::False)
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::False, _) | (_, Self::False) => Self::False,
            (Self::True, truth) | (truth, Self::True) => truth,
            (left, right) => Self::Unknown(Arc::new(Unknown::derive("and", Kind::Bool, [&left.into(), &right.into()]))),
        }
    }

    #[must_use]
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::False, truth) | (truth, Self::False) => truth,
            (left, right) => !(!left).and(!right),
        }
    }
}
