//! A brief account of the buffers that a run changed.

use crate::{Launch, Results};

const MAX_SHOWN: usize = 16;

impl Launch {
    /// One line for each changed buffer, with its values from about the first change on.
    pub fn describe_changes(&self, results: &Results) -> String {
        let mut text = String::new();
        for ((argument, buffer), after) in self.buffers().zip(&results.buffers) {
            let element = buffer.element;
            let pairs = element.elements(&buffer.bytes).zip(element.elements(after));
            let mut changes = pairs.enumerate().filter(|(_, (old, new))| old != new);
            let Some((first, _)) = changes.next() else { continue };
            let (changed, count) = (1 + changes.count(), after.len() / element.size());

            let start = first - first % MAX_SHOWN;
            let shown: Vec<_> = element.elements(after).skip(start).take(MAX_SHOWN).map(|e| element.show(e)).collect();
            let lead = if start > 0 { format!("[{start}..] ") } else { String::new() };
            let tail = if start + MAX_SHOWN < count { " ..." } else { "" };
            let (name, shown) = (element.name(), shown.join(" "));
            text += &format!("args[{argument}]: {name}[{count}], {changed} changed: {lead}{shown}{tail}\n");
        }
        if text.is_empty() { "no buffer changed\n".to_owned() } else { text }
    }
}
