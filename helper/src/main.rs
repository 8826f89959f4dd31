fn main() -> std::process::ExitCode {
    tao::cli::main()
}
