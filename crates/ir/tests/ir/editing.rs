//! The helpers that passes edit functions with, and the analyses of control flow.

use wavelane_ir::{Block, Cycles, Opcode, Origin, Replacements, Type, Value, read, verify_function};

use crate::{body, module};

#[test]
fn phis_grow_and_shrink() {
    let mut module = module("define void @f() { ret void }");
    let function = module.functions.values_mut().next().unwrap();
    let phi = function.append_to(Block::ENTRY, Origin::default()).phi(Type::I32, &[]);
    let entries: Vec<_> = (0..20).map(|number| (Block(number), function.const_int(Type::I32, number.into()))).collect();
    entries.iter().for_each(|&(block, value)| function.add_phi_incoming(phi, block, value));
    let copy = function.duplicate(phi);
    function.retain_phi_incoming(phi, |block, _| block.0 >= 18);
    assert_eq!(function.phi_incoming(phi).collect::<Vec<_>>(), entries[18..]);
    assert_eq!(function.phi_incoming(copy).collect::<Vec<_>>(), entries);
}

#[test]
fn splitting_and_replacing_keep_a_function_valid() {
    let mut module = module(
        "define i32 @f(i32 %x, i1 %c) {
         entry: %a = add i32 %x, 0
                %b = mul i32 %a, 1
                br i1 %c, label %end, label %end
         end:   %p = phi i32 [ %b, %entry ], [ %b, %entry ]
                ret i32 %p
         }",
    );
    let mut functions = module.take_functions();
    let function = functions.values_mut().next().unwrap();
    let [sum, product] = [0, 1].map(|position| function.instructions(Block::ENTRY)[position]);
    let tail = function.split_block(Block::ENTRY, 1);
    function.append_to(Block::ENTRY, Origin::default()).br(tail);
    function.split_edge(tail, Block(1));
    let mut replacements = Replacements::new();
    replacements.replace(product, sum);
    replacements.replace(sum, Value(0));
    replacements.apply(function);
    verify_function(&module, function).unwrap();
    assert!(function.blocks().flat_map(|it| function.instructions(it)).all(|&it| function.opcode(it) != Opcode::Mul));
    module.functions = functions;
    assert_eq!(body(&module)[1], "phi i32 [ %v0, %b3 ]");
}

/// The successors of each block of a random graph, and a function of that shape in which block `user` uses a value of
/// block `definer`.
fn random_function(random: &mut fastrand::Rng, definer: usize, user: usize) -> (Vec<[usize; 2]>, String) {
    let graph: Vec<[usize; 2]> = (0..8).map(|_| [random.usize(1..8), random.usize(1..8)]).collect();
    let blocks = graph.iter().enumerate().map(|(block, [left, right])| {
        let definition = if block == definer { "%v = freeze i1 %c" } else { "" };
        let condition = if block == user { "%v" } else { "%c" };
        format!("b{block}: {definition} br i1 {condition}, label %b{left}, label %b{right}\n")
    });
    let text = format!("define void @f(i1 %c) {{\n{}}}", blocks.collect::<String>());
    (graph, text)
}

fn reaches(graph: &[[usize; 2]], from: usize, to: usize, avoiding: usize) -> bool {
    let mut seen = vec![from];
    for index in 0.. {
        let Some(&block) = seen.get(index) else { break };
        for next in graph[block].into_iter().filter(|_| block != avoiding) {
            seen.extend((!seen.contains(&next)).then_some(next));
        }
    }
    seen.contains(&to) && to != avoiding
}

#[test]
fn dominance_agrees_with_its_definition() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let (definer, user) = (random.usize(..8), random.usize(..8));
        let (graph, text) = random_function(&mut random, definer, user);
        assert_eq!(read(text.as_bytes()).is_ok(), !reaches(&graph, 0, user, definer), "{text}");
    }
}

#[test]
fn a_block_is_in_a_cycle_exactly_if_it_can_reach_itself() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let (graph, text) = random_function(&mut random, 0, 0);
        let module = module(&text);
        let function = module.functions.values().next().unwrap();
        let cycles = Cycles::new(function);
        for block in function.blocks() {
            let number: usize = function.block_name(block).unwrap()[1..].parse().unwrap();
            let is_cyclic = graph[number].iter().any(|&next| reaches(&graph, next, number, usize::MAX));
            assert_eq!(cycles.innermost_header(block).is_some(), is_cyclic, "{text}");
        }
    }
}
