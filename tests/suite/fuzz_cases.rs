//! Inputs on which a fuzzer once found a fault.

use ashlab::fuzz;

use crate::project::repository;

#[test]
fn every_kept_case_passes() {
    let targets = [
        ("manifest", fuzz::manifest as fn(&[u8])),
        ("formula", fuzz::formula),
        ("sheet", fuzz::sheet),
        ("protocol", fuzz::protocol),
        ("dice", fuzz::dice),
        ("selector", fuzz::selector),
        ("text", fuzz::text),
        ("log", fuzz::log),
    ];
    for (name, target) in targets {
        let cases = Vec::from_iter(repository("tests/fuzz-cases").join(name).read_dir().unwrap().flatten());
        assert!(!cases.is_empty());
        for case in cases {
            println!("{}", case.path().display());
            fuzz::on_a_worker(target, &std::fs::read(case.path()).unwrap()).unwrap();
        }
    }
}
