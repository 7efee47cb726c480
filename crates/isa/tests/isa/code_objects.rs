//! Writing and reading code objects.

use crate::{random, sample, target};
use wavelane_isa::code_object::*;
use wavelane_isa::{Reg, RegRange};

#[test]
fn both_kinds_of_file_read_back() {
    for target in random::targets() {
        let program = sample::program(target);
        sample::assert_is_program(target, &program.to_hsaco().unwrap());
        sample::assert_is_program(target, &program.to_object().unwrap());
    }
}

#[test]
fn an_empty_program_is_a_code_object() {
    for id in ["gfx803", "gfx1100"] {
        let object = CodeObject::read(&Program::new(target(id)).to_hsaco().unwrap()).unwrap();
        assert_eq!((object.target, object.kernels.len()), (target(id), 0));
    }
}

#[test]
fn undefined_symbols_are_named() {
    let mut program = sample::program(target("gfx1100"));
    let error = CodeObject::read(&program.to_hsaco().unwrap()).unwrap().load(0, |_| None).unwrap_err();
    assert_eq!(error.message(), "the code object uses the undefined symbol \"outside\"");
    program.symbols[0].definition = Definition::Undefined;
    assert_eq!(program.to_hsaco().unwrap_err().message(), "the symbol \"helper\" is not defined");
}

#[test]
fn huge_variables_are_refused_or_take_no_room() {
    let with_size = |writable| {
        let mut program = Program::new(target("gfx942"));
        program.add(Symbol::protected("big", Definition::Data(Data { size: 1 << 33, writable, ..Data::default() })));
        program.to_hsaco()
    };
    assert!(with_size(false).unwrap_err().message().contains("the limit is 1073741824"));
    let object = CodeObject::read(&with_size(true).unwrap()).unwrap();
    assert!(object.load(0, |_| None).unwrap_err().message().contains("the limit is 1073741824"));
}

#[test]
fn text_quotes_names_and_labels_branches() {
    let program = sample::program(target("gfx1100"));
    let assembly = program.to_assembly().unwrap();
    let expected = [
        r#""odd \"kernel\" \\ é":"#,
        r#"s_add_u32 s4, s4, "v0"@rel32@lo+4"#,
        "s_cbranch_scc1 .LBB0_1",
        r#".name: !str "n""#,
    ];
    for text in expected {
        assert!(assembly.contains(text), "{text} is not in\n{assembly}");
    }
    let disassembly = CodeObject::read(&program.to_hsaco().unwrap()).unwrap().disassemble().unwrap();
    for text in [".LBB1_1:\n\ts_cbranch_scc1 .LBB1_1", " helper\n", " address of outside\n", "; /include/c.h:70\n"] {
        assert!(disassembly.contains(text), "{text} is not in\n{disassembly}");
    }
}

#[test]
fn inputs_arrive_where_the_hardware_puts_them() {
    let state = |id: &str| {
        let inputs = UserSgprs::DISPATCH_PTR | UserSgprs::KERNARG_PTR;
        let mut descriptor = KernelDescriptor::new(target(id));
        (descriptor.user_sgprs, descriptor.group_ids, descriptor.enable_scratch) = (inputs, [true, false, true], true);
        descriptor.count_user_sgprs(target(id));
        let state = descriptor.entry_state(target(id));
        assert_eq!(state.kernarg_ptr, Some(RegRange::new(Reg::sgpr(2), 2)));
        (state.group_ids[0].unwrap(), state.group_ids[2].unwrap(), state.scratch_wave_offset)
    };
    assert_eq!(state("gfx900"), (Reg::sgpr(4), Reg::sgpr(5), Some(Reg::sgpr(6))));
    assert_eq!(state("gfx942"), (Reg::sgpr(4), Reg::sgpr(5), None));
    assert_eq!(state("gfx1100"), (Reg::sgpr(14), Reg::sgpr(15), None));
    assert_eq!(state("gfx1100:wavefrontsize64+"), (Reg::sgpr(4), Reg::sgpr(5), None));
    assert_eq!(state("gfx1200"), (Reg::ttmp(9), Reg::ttmp(7), None));
}
