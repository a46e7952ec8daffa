fn main() -> std::process::ExitCode {
    gridreplay::main()
}
