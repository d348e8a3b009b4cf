fn main() -> std::process::ExitCode {
    rushlight::cli::main()
}
