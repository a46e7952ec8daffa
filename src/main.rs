fn main() -> std::process::ExitCode {
    gridreplay::cli::main()
}
