//! Collects one function's findings, at most one of each category for an instruction.

use crate::function::Function;
use crate::{Category, Finding};
use std::collections::BTreeMap;
use wavelane_isa::Inst;

pub(crate) struct Report<'a> {
    function: &'a Function<'a>,
    findings: BTreeMap<(usize, Category), Finding>,
}

impl<'a> Report<'a> {
    pub fn new(function: &'a Function<'a>) -> Report<'a> {
        Report { function, findings: BTreeMap::new() }
    }

    /// `first` and `second` are indices of instructions.
    #[cold]
    pub fn add(&mut self, category: Category, first: Option<usize>, second: usize, problem: String, remedy: String) {
        let function = self.function;
        self.findings.entry((second, category)).or_insert_with(|| Finding {
            category,
            function: function.name.to_owned(),
            problem,
            first: first.map(|index| function.site(index)),
            second: Some(function.site(second)),
            remedy,
        });
    }

    /// The remedy of putting `insts` before the instruction that goes wrong.
    pub fn insert(&self, insts: impl IntoIterator<Item = Inst>) -> String {
        let texts: Vec<_> =
            insts.into_iter().map(|inst| format!("`{}`", wavelane_isa::print(self.function.target, &inst))).collect();
        format!("insert {} before the last instruction", texts.join(" and "))
    }

    /// In order of address.
    pub fn into_findings(self) -> impl Iterator<Item = Finding> + use<> {
        self.findings.into_values()
    }
}
