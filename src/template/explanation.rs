use arcstr::ArcStr;

use crate::value::{Name, Result, Value};

/// An expression with the value of each of its parts.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The expression, printed from its tree.
    pub text: String,
    /// Nothing, if it was not evaluated. An undefined value is `Ok`.
    pub value: Option<Result<Value>>,
    pub form: Form,
    /// The operands, in written order.
    pub children: Vec<Explanation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Variable(Name),
    Constant,
    /// `a.b[c]`: the container, then each key.
    Item,
    /// The input, then the arguments. The name is without `ansible.builtin.`.
    Filter(ArcStr),
    /// As a filter. `is not` is a [`Form::Not`] around it.
    Test(ArcStr),
    /// One of `==`, `!=`, `<`, `<=`, `>`, `>=`, `in` and `not in`.
    Compare(&'static str),
    And,
    Or,
    Not,
    /// The value if true, the test, and the value if false, if there is one.
    If,
    Other,
}

impl Explanation {
    /// Its value, unless it is not evaluated or fails.
    pub fn result(&self) -> Option<&Value> {
        self.value.as_ref()?.as_ref().ok()
    }

    /// This node and all below it, each before its children.
    pub fn nodes(&self) -> Vec<&Self> {
        let (mut nodes, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(node.children.iter().rev());
        }
        nodes
    }
}
