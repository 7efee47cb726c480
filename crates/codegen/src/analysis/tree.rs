//! A tree that grows by leaves and finds common ancestors in logarithmic time: the dominator tree of an acyclic graph.

#[derive(Clone, Copy, Default)]
struct Link {
    parent: u32,
    /// A farther ancestor. The distances form a skew-binary pattern that depends only on the depth.
    jump: u32,
    depth: u32,
}

/// Elements are numbers below the size given at construction; element 0 is the root.
pub(crate) struct AncestorTree {
    links: Vec<Link>,
}

impl AncestorTree {
    pub fn new(size: usize) -> Self {
        AncestorTree { links: vec![Link::default(); size] }
    }

    /// Hangs `element` under `parent`, which must be in the tree already.
    pub fn attach(&mut self, element: u32, parent: u32) {
        let above = self.link(parent);
        let far = self.link(above.jump);
        let evenly_spaced = above.depth - far.depth == far.depth - self.link(far.jump).depth;
        let jump = if evenly_spaced { far.jump } else { parent };
        self.links[element as usize] = Link { parent, jump, depth: above.depth + 1 };
    }

    pub fn parent(&self, element: u32) -> u32 {
        self.link(element).parent
    }

    pub fn common_ancestor(&self, mut deep: u32, mut shallow: u32) -> u32 {
        if self.link(deep).depth < self.link(shallow).depth {
            std::mem::swap(&mut deep, &mut shallow);
        }
        let depth = self.link(shallow).depth;
        while self.link(deep).depth > depth {
            let Link { parent, jump, .. } = self.link(deep);
            deep = if self.link(jump).depth >= depth { jump } else { parent };
        }
        while deep != shallow {
            let (left, right) = (self.link(deep), self.link(shallow));
            (deep, shallow) =
                if left.jump == right.jump { (left.parent, right.parent) } else { (left.jump, right.jump) };
        }
        deep
    }

    /// The highest of `element` and its ancestors that `accepts`, which must accept all below any that it accepts.
    pub fn highest_accepted(&self, mut element: u32, accepts: impl Fn(u32) -> bool) -> Option<u32> {
        if !accepts(element) {
            return None;
        }
        loop {
            let Link { parent, jump, depth } = self.link(element);
            match [jump, parent].into_iter().find(|&ancestor| depth > 0 && accepts(ancestor)) {
                Some(ancestor) => element = ancestor,
                None => return Some(element),
            }
        }
    }

    fn link(&self, element: u32) -> Link {
        self.links[element as usize]
    }
}
