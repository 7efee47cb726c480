//! A program with every kind of symbol and relocation. `cargo xtask objects` shares this file.

use wavelane_isa::code_object::*;
use wavelane_isa::{Target, assemble};

pub const KERNEL: &str = "odd \"kernel\" \\ é";

/// Code that takes the address of each symbol, with its relocations.
fn addressing(target: Target, references: &[(u32, bool)], end: &str) -> Function {
    let address = "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, lit(0)\ns_addc_u32 s5, s5, lit(0)\n";
    let text = format!("{}1: s_cbranch_scc1 1b\n{end}", address.repeat(references.len()));
    let relocations = references.iter().zip((0..).step_by(20)).flat_map(|(&(symbol, through_got), start)| {
        use RelocationKind::*;
        let kinds = if through_got { [GotRel32Lo, GotRel32Hi] } else { [Rel32Lo, Rel32Hi] };
        [(kinds[0], 8), (kinds[1], 16)].map(|(kind, offset)| Relocation {
            offset: start + offset,
            kind,
            symbol: SymbolId(symbol),
            addend: i64::from(offset) - 4,
        })
    });
    Function { code: assemble(target, &text).unwrap(), relocations: relocations.collect(), ..Function::default() }
}

/// The kernel takes the addresses of `helper`, `v0` and, through the GOT, `counter` and `outside`.
pub fn program(target: Target) -> Program {
    let mut program = Program::new(target);
    program.files =
        ["a \"b\".cl", "/include/c.h"].map(|name| SourceFile { directory: "/src".into(), name: name.into() }).into();

    let mut helper = addressing(target, &[(4, false)], "s_setpc_b64 s[30:31]");
    helper.lines = vec![LineRow { offset: 0, file: 1, line: 70, column: 0 }];
    program.add(Symbol::local("helper", Definition::Function(helper)));

    let mut descriptor = KernelDescriptor {
        lds_bytes: 512,
        kernarg_bytes: 12,
        vgprs: 40,
        accum_offset: if target.is_cdna() { 36 } else { 0 },
        sgprs: 30,
        user_sgprs: UserSgprs::DISPATCH_PTR | UserSgprs::KERNARG_PTR,
        group_ids: [true, false, true],
        ..KernelDescriptor::new(target)
    };
    descriptor.count_user_sgprs(target);
    let buffer =
        Argument { address_space: Some(ArgumentSpace::Global), ..Argument::new(ArgumentKind::GlobalBuffer, 0, 8) };
    let count = Argument { name: Some("n".into()), ..Argument::new(ArgumentKind::ByValue, 8, 4) };
    let metadata = KernelMetadata { args: vec![buffer, count], kernarg_align: 8, ..KernelMetadata::default() };
    let mut kernel = addressing(target, &[(0, false), (2, false), (3, true), (5, true)], "s_endpgm");
    descriptor.set_code_size(target, kernel.code.len());
    kernel.kernel = Some(Box::new(Kernel::new(target, KERNEL, descriptor, metadata)));
    kernel.lines = [(0, 3), (20, 0), (40, 9)].map(|(offset, line)| LineRow { offset, file: 0, line, column: 5 }).into();
    program.add(Symbol::protected(KERNEL, Definition::Function(kernel)));

    let data = |bytes: &[u8], size, writable| Data {
        bytes: bytes.into(),
        size,
        alignment: 8,
        writable,
        relocations: Vec::new(),
    };
    let global =
        |name: &str, definition| Symbol { visibility: Visibility::Default, ..Symbol::protected(name, definition) };
    program.add(Symbol::local("v0", Definition::Data(data(&[1, 2, 3], 8, false))));
    program.add(global("counter", Definition::Data(data(&[7], 4, true))));
    let pointer =
        |offset, symbol| Relocation { offset, kind: RelocationKind::Abs64, symbol: SymbolId(symbol), addend: 2 };
    let table = Data { relocations: vec![pointer(0, 6), pointer(8, 5)], ..data(&[], 16, false) };
    program.add(Symbol::local("table", Definition::Data(table)));
    program.add(global("outside", Definition::Undefined));
    program.add(Symbol::protected("zeros", Definition::Data(Data { alignment: 1 << 13, ..data(&[], 1 << 16, true) })));
    program.add(global("unused", Definition::Undefined));
    program.add(Symbol::protected("other_name", Definition::Alias(SymbolId(3))));
    let mut plain = addressing(target, &[], "s_endpgm");
    plain.kernel = Some(Box::new(Kernel::new(target, "s 1", descriptor, KernelMetadata::default())));
    program.add(Symbol::protected("s 1", Definition::Function(plain)));
    program
}

/// Panics unless `file` is [`program`], wherever its parts lie.
pub fn assert_is_program(target: Target, file: &[u8]) {
    const BASE: u64 = 0x7_0000_0000;
    const OUTSIDE: u64 = 0x1234_5678_9000;
    let program = program(target);
    let object = CodeObject::read(file).unwrap();
    let image = object.load(BASE, |name| (name == "outside").then_some(OUTSIDE)).unwrap();
    let dword = |address: u64| u64::from(u32::from_le_bytes(*image[address as usize..].first_chunk().unwrap()));
    let pointer = |address: u64| dword(address) | dword(address + 4) << 32;
    let variable = |name: &str| object.variables.iter().find(|variable| variable.name == name).unwrap().address;
    let computed = |code: u64| (code + 4).wrapping_add(dword(code + 8) | dword(code + 16) << 32);

    for (id, written) in program.kernels() {
        let kernel = object.kernel(&program.symbol(id).name).unwrap();
        assert_eq!((kernel.target, kernel.metadata.as_ref()), (target, Some(&written.metadata)));
        let descriptor = KernelDescriptor { entry_offset: kernel.descriptor.entry_offset, ..written.descriptor };
        assert_eq!(kernel.descriptor_bytes, descriptor.to_bytes(target).unwrap());
    }
    let kernel = object.kernel(KERNEL).unwrap();
    assert_eq!((kernel.entry % 256, kernel.descriptor_address % 64, variable("zeros") % (1 << 13)), (0, 0, 0));

    let helper = computed(kernel.entry);
    assert_eq!(object.function_at(helper).unwrap().name, "helper");
    assert_eq!(dword(computed(kernel.entry + 20)), 0x030201);
    assert_eq!(pointer(computed(kernel.entry + 40)), BASE + variable("counter"));
    assert_eq!(pointer(computed(kernel.entry + 60)), OUTSIDE);
    assert_eq!((dword(variable("counter")), variable("other_name")), (7, variable("counter")));
    let table = computed(helper);
    assert_eq!([pointer(table), pointer(table + 8)], [BASE + variable("zeros") + 2, OUTSIDE + 2]);

    let lines = object.line_table().unwrap();
    let place = |address| lines.locate(address).map(|at| (at.file.rsplit('/').next().unwrap(), at.line, at.column));
    assert_eq!(place(helper + 4), Some(("c.h", 70, 0)));
    assert_eq!(
        [16, 20, 44].map(|offset| place(kernel.entry + offset)),
        [Some(("a \"b\".cl", 3, 5)), None, Some(("a \"b\".cl", 9, 5))]
    );
}
