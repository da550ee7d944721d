fn main() -> std::process::ExitCode {
    ashlab::Lab::new().main(std::env::args_os())
}
