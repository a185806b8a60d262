/// A bound on input or work, well above what real projects bring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    FileSize,
    Nesting,
    AliasNodes,
    IncludeDepth,
    VariableDepth,
    Items,
    RenderedSize,
    TemplateSteps,
    RegexSteps,
    Hosts,
    Steps,
    PluginSeconds,
}

impl Limit {
    /// Each limit with its name for `--max`, its default, and what it counts.
    pub const TABLE: [(Self, &'static str, usize, &'static str); 12] = [
        (Self::FileSize, "file-size", 64 << 20, "bytes in a file"),
        (Self::Nesting, "nesting", 128, "levels of nesting"),
        (Self::AliasNodes, "alias-nodes", 2_000_000, "nodes that YAML aliases expand to"),
        (Self::IncludeDepth, "include-depth", 256, "nested includes"),
        (Self::VariableDepth, "variable-depth", 256, "nested variables, macros and templates"),
        (Self::Items, "items", 1_000_000, "items in a list, range or loop"),
        (Self::RenderedSize, "rendered-size", 64 << 20, "bytes of rendered text"),
        (Self::TemplateSteps, "template-steps", 20_000_000, "steps in one template"),
        (Self::RegexSteps, "regex-steps", 10_000_000, "backtracking steps in one regular expression"),
        (Self::Hosts, "hosts", 100_000, "hosts"),
        (Self::Steps, "steps", 250_000, "tasks met in one run"),
        (Self::PluginSeconds, "plugin-seconds", 20, "seconds in one call of a Python plugin"),
    ];
}

#[derive(Clone, Debug)]
pub struct Limits([usize; Limit::TABLE.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(Limit::TABLE.map(|(_, _, default, _)| default))
    }
}

impl Limits {
    pub fn get(&self, limit: Limit) -> usize {
        self.0[limit as usize]
    }

    pub fn set(&mut self, limit: Limit, value: usize) {
        self.0[limit as usize] = value;
    }

    /// The error names the limit and the flag that raises it.
    pub fn check(&self, limit: Limit, amount: usize) -> Result<(), String> {
        let most = self.get(limit);
        if amount <= most {
            return Ok(());
        }
        let (_, name, _, counts) = Limit::TABLE[limit as usize];
        Err(format!("more than {most} {counts}; raise the limit with `--max {name}=N`"))
    }
}
